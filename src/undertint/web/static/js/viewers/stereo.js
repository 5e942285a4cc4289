// A stereo pair: side by side, crossed, or blended for red-cyan glasses.

import { element } from "../dom.js";
import { png, switcher } from "../widgets.js";

export function stereoViewer({ left, right }, name) {
  const eye = { left: () => png(left, `${name}, left eye`), right: () => png(right, `${name}, right eye`) };
  const tinted = (colour, picture) => element(`div.${colour}`, picture);
  return switcher("How to view the pair", {
    "Side by side": element("div.frame.pair", eye.left(), eye.right()),
    "Cross-eyed": element("div.frame.pair", eye.right(), eye.left()),
    "Red-cyan": element("div.frame.anaglyph", tinted("red", eye.left()), tinted("cyan", eye.right())),
  });
}

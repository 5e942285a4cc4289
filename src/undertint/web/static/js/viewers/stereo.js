// A stereo pair: side by side, crossed, or blended for red-cyan glasses.

import { element } from "../dom.js";
import { png, switcher } from "../widgets.js";

const SIZE_END = 32; // a PNG in base64 starts with fixed bytes, and then its width and height up to here

/** Two pictures of one size may be a pair too. Only the reader can tell, so the view is offered folded. */
export function possiblePair(secrets) {
  const pictures = secrets.filter(({ view }) => view?.kind === "picture");
  if (pictures.length !== 2) return null;
  if (/right/i.test(pictures[0].name)) pictures.reverse();
  const [left, right] = pictures.map(({ view }) => view.png);
  if (left.slice(0, SIZE_END) !== right.slice(0, SIZE_END)) return null;
  const viewer = element("div.panel", stereoViewer({ left, right }, "The pair"));
  return element("details", element("summary", "View the two pictures as a stereo pair"), viewer);
}

export function stereoViewer({ left, right }, name) {
  const eye = { left: () => png(left, `${name}, left eye`), right: () => png(right, `${name}, right eye`) };
  const tinted = (colour, picture) => element(`div.${colour}`, picture);
  return switcher("How to view the pair", {
    "Side by side": element("div.frame.pair", eye.left(), eye.right()),
    "Cross-eyed": element("div.frame.pair", eye.right(), eye.left()),
    "Red-cyan": element("div.frame.anaglyph", tinted("red", eye.left()), tinted("cyan", eye.right())),
  });
}

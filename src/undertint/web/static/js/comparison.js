// Two versions of a picture: a before/after slider, the amplified difference, PSNR and SSIM.

import { element } from "./dom.js";
import { png, switcher } from "./widgets.js";

export function comparison(compared) {
  return switcher("What to show", { "Before and after": wipe(compared), Difference: difference(compared) });
}

export function difference(compared) {
  return element(
    "figure",
    element("div.frame", png(compared.difference, "The difference between the two pictures, amplified")),
    element("figcaption.hint", "Only what changed, amplified many times until it shows."),
  );
}

export function figures({ psnr, ssim }) {
  const figure = (name, value, meaning) =>
    element("div", element("dt", name), element("dd.value", value), element("dd", meaning));
  return [
    figure("PSNR", psnr === null ? "identical" : `${psnr.toFixed(1)} dB`, "Higher means less change."),
    figure("SSIM", ssim.toFixed(4), "1 means the same structure."),
  ];
}

function wipe({ before, after }) {
  const handle = element("input", { type: "range", value: 50, "aria-label": "Divider between before and after" });
  const frame = element(
    "div.frame.wipe",
    png(after, "The photo with the secret"),
    png(before, "The original photo"),
    element("span.tag", "Before"),
    element("span.tag", "After"),
    handle,
  );
  handle.oninput = () => frame.style.setProperty("--divider", `${handle.value}%`);
  return element(
    "figure",
    frame,
    element("figcaption.hint", "Drag the line, and see whether you can tell them apart."),
  );
}

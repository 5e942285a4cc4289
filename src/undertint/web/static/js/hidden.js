// What Hide shows when it has finished. The download is ready at once; the comparison follows.

import { fileOf, post } from "./api.js";
import { comparison, figures } from "./comparison.js";
import { element, fill } from "./dom.js";
import { copyButton, downloadButton, notes } from "./widgets.js";
import { sentence, size } from "./words.js";

/** Fills `page` from a reply of /api/hide, and returns the new photo's file. */
export function showHidden(page, hidden, { cover, passphrase }, route) {
  const slot = (name, ...content) => fill(page.querySelector(`[data-slot="${name}"]`), ...content);
  const stego = fileOf(hidden.picture);
  const simulated = hidden.trials.length > 0;

  slot(
    "checked",
    `Checked: the secret opens from it${simulated ? ", even after a simulated trip through an app" : ""}.`,
  );
  slot("advice", route.advice);
  slot(
    "download",
    downloadButton("primary", "Download", stego),
    simulated && element("a.button.quiet", { href: "#try" }, "Try it first"),
  );
  slot("file", element("bdi", stego.name), ` · ${size(stego.size)}. The receiver needs undertint, on a computer.`);
  slot("notes", notes(hidden.notes));
  slot(
    "passphrase",
    element("output", passphrase),
    copyButton("the passphrase", () => passphrase),
  );
  slot(
    "hashes",
    hidden.secrets.map(({ name, sha256 }) => [element("dt", name), element("dd", sha256)]),
  );
  slot("figures", figures(hidden.quality));

  const waiting = element("div.well.sheet", { "aria-busy": "true" }, element("span", "Comparing with the original…"));
  slot("comparison", waiting);
  post("compare", { cover, stego }).then(
    (compared) => waiting.replaceWith(comparison(compared)),
    (problem) => waiting.replaceWith(element("p.problem", { role: "alert" }, sentence(problem.message))),
  );
  return stego;
}

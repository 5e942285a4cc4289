// The Inspect view: the verdict, what was found, the heat map and the bit planes.

import { fileOf } from "./api.js";
import { difference, figures } from "./comparison.js";
import { element, fill } from "./dom.js";
import { PictureField } from "./picture-field.js";
import { downloadButton, notes, png, slider, switcher, verdict } from "./widgets.js";
import { capitalised } from "./words.js";
import { Work } from "./work.js";

export function setUpInspect(view) {
  const form = view.querySelector("form");
  const work = new Work(form, async (ask) => {
    work.show(outcome(await ask("inspect", { picture: await picture.required(), cover: await cover.settled() })));
  });
  const [picture, cover] = ["picture", "cover"].map((name) => new PictureField(work, name));
  return picture;
}

function outcome(report) {
  const views = { "Heat map": heatMap(report), "Bit planes": bitPlanes(report) };
  if (report.quality) views.Difference = [difference(report), element("dl.figures", figures(report.quality))];
  return [
    report.flagged
      ? verdict("warning", "Something seems to be hidden", element("p", report.verdict))
      : verdict(
          "plain",
          "No sign of hidden data",
          element("p", report.verdict, " That is no proof that nothing is there."),
        ),
    element("div", element("h3", "What these tests cannot see"), element("ul.notes", notes(report.blind_spots))),
    report.findings.map(finding),
    switcher("What to show", views),
  ];
}

function finding(found) {
  return element(
    "article.secret",
    element(
      "header",
      element("h3", capitalised(found.description)),
      downloadButton("quiet", "Download", fileOf(found)),
    ),
    found.text && element("p.message", { dir: "auto" }, found.text),
  );
}

function heatMap(report) {
  return element(
    "figure",
    element("div.frame", png(report.heat_map, "Heat map of where the lowest bits look replaced")),
    element(
      "figcaption.hint",
      "Brighter areas are where the lowest bits look replaced.",
      !report.detectors_apply && " For a picture like this one the map proves nothing, and the verdict ignores it.",
    ),
  );
}

function bitPlanes({ planes }) {
  const frame = element("div.frame");
  const describe = (bit) =>
    bit === 0 ? "0, the lowest" : bit === planes.length - 1 ? `${bit}, the highest` : `${bit}`;
  const pictures = planes.map((plane, bit) => png(plane, `Bit ${bit} of each colour of each pixel`));
  const show = (bit) => fill(frame, pictures[bit]);
  return element(
    "div",
    frame,
    slider("Bit", { min: 0, max: planes.length - 1, value: 0 }, describe, show),
    element("p.hint", "One bit of each colour. A band of even noise where the picture is smooth suggests hidden data."),
  );
}

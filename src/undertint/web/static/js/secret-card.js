// One secret: its view, a download and its SHA-256. A stranger may have written every part of it.

import { bytesOf, fileOf } from "./api.js";
import { element } from "./dom.js";
import { shapeViewer } from "./viewers/shape.js";
import { stereoViewer } from "./viewers/stereo.js";
import { volumeViewer } from "./viewers/volume.js";
import { copyButton, downloadButton, png } from "./widgets.js";
import { size } from "./words.js";

const SHOWN_CHARACTERS = 100_000; // more would freeze the page while it is laid out

const VIEWERS = {
  picture: (view, name) => element("div.frame", png(view.png, `The hidden picture, ${name}`)),
  stereo: stereoViewer,
  shape: shapeViewer,
  volume: volumeViewer,
};

export function secretCard(secret) {
  const { name, view } = secret;
  const file = fileOf(secret);
  const isText = view?.kind === "text";
  const text = isText ? new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytesOf(secret.data)) : "";
  return element(
    "article.secret",
    element(
      "header",
      element(
        "div",
        element("h3", element("bdi", isText ? "Message" : name)),
        element("small", size(file.size), secret.reduced && " · a smaller copy of the original"),
      ),
      isText && copyButton("the message", () => text),
      downloadButton("quiet", "Download", file),
    ),
    isText ? message(text) : view && VIEWERS[view.kind](view, name),
    element("p.hash", "SHA-256 ", element("code", secret.sha256)),
  );
}

function message(text) {
  const properties = { dir: "auto", tabIndex: 0, role: "group", "aria-label": "The message", translate: false };
  return [
    element("div.message", properties, text.slice(0, SHOWN_CHARACTERS)),
    text.length > SHOWN_CHARACTERS && element("p.hint", "This is only the start. Copy or download it for the rest."),
  ];
}

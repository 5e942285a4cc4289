// Sets up the four views, and shows the one that the address names.

import { catchFiles } from "./files.js";
import { setUpHide } from "./hide.js";
import { setUpInspect } from "./inspect.js";
import { setUpReveal } from "./reveal.js";
import { setUpTry } from "./try.js";

const views = new Map([...document.querySelectorAll("[data-view]")].map((view) => [view.dataset.view, view]));
const current = () => (views.has(location.hash.slice(1)) ? location.hash.slice(1) : "hide");

const trial = setUpTry(views.get("try"));
const mainPictures = {
  hide: setUpHide(views.get("hide"), (file, passphrase) => {
    if (file) trial.picture.set(file);
    else trial.picture.clear();
    trial.passphrase.value = passphrase;
  }),
  try: trial.picture,
  reveal: setUpReveal(views.get("reveal")),
  inspect: setUpInspect(views.get("inspect")),
};

function showCurrent() {
  for (const [name, view] of views) {
    const link = document.querySelector(`nav [href="#${name}"]`);
    view.hidden = name !== current();
    link.ariaCurrent = view.hidden ? null : "page";
    if (!view.hidden) document.title = `${link.textContent} · undertint`;
  }
}

catchFiles(document, ([file]) => mainPictures[current()].set(file));
addEventListener("hashchange", () => {
  showCurrent();
  views.get(current()).querySelector(":scope > :not([hidden]) h1").focus();
});
showCurrent();

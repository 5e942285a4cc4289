// The Hide view: its form, and the offer to shrink what does not fit.

import { get, Problem } from "./api.js";
import { fill } from "./dom.js";
import { showHidden } from "./hidden.js";
import { PictureField } from "./picture-field.js";
import { clearProblems, showProblem } from "./problems.js";
import { Room } from "./room.js";
import { secretCard } from "./secret-card.js";
import { SecretsField } from "./secrets-field.js";
import { copyButton, notes } from "./widgets.js";
import { Work } from "./work.js";

const GENERATED = "Made for you, and strong. The receiver can type it without the hyphens.";
const OWN = "Anyone with the photo can guess at your own for as long as they like. A generated one is much safer.";
const UNSHRINKABLE =
  "It cannot be made small enough. Only pictures and 3D data shrink; text and other files always stay exact.";

/** `onHidden(file, passphrase)` is told of each new photo, and `onHidden(null, "")` when it is discarded. */
export function setUpHide(view, onHidden) {
  const form = view.querySelector("form");
  const result = view.querySelector("#hidden");
  const { passphrase } = form.elements;
  const advice = form.querySelector("#passphrase-advice");
  const work = new Work(form, hide);
  const cover = new PictureField(work, "cover", () => {
    turnTo(form);
    room.survey();
  });
  const secrets = new SecretsField(form, () => {
    work.discard();
    room.measure();
  });
  const room = new Room(form, cover, secrets, () => {
    work.discard();
    clearProblems(form, "files");
  });

  passphrase.after(copyButton("the passphrase", () => passphrase.value));
  passphrase.oninput = () => (advice.textContent = OWN);
  form.querySelector("#another").onclick = generate;
  room.shrink.onclick = () => work.run(shrink);
  result.querySelector("#back").onclick = () => turnTo(form);
  result.querySelector("#afresh").onclick = () => {
    secrets.clear();
    cover.clear();
    generate();
    onHidden(null, "");
  };
  generate();
  return cover;

  async function generate() {
    clearProblems(form, "passphrase");
    try {
      passphrase.value = (await get("passphrase")).passphrase;
      advice.textContent = GENERATED;
    } catch (problem) {
      showProblem(form, problem);
    }
  }

  async function hide(ask) {
    const fields = { cover: await cover.required(), passphrase: passphrase.value };
    if (secrets.empty) throw new Problem({ field: "files", message: "Write a message, or add a file." });
    if (!fields.passphrase) throw new Problem({ field: "passphrase", message: "Type a passphrase, or press New." });
    const hidden = await ask("hide", { ...fields, ...room.route.fields, ...secrets.fields });
    onHidden(showHidden(result, hidden, fields, room.route), fields.passphrase);
    turnTo(result);
  }

  async function shrink(ask) {
    const fitted = await ask("fit", { ...secrets.originals, room: room.available }).catch((problem) => {
      throw problem.kind === "does-not-fit" ? new Problem({ field: "files", message: UNSHRINKABLE }) : problem;
    });
    const dialog = document.querySelector("#shrunk");
    const cards = dialog.querySelector(".secrets");
    fill(dialog.querySelector(".notes"), notes(fitted.losses));
    fill(cards, fitted.secrets.filter(({ reduced }) => reduced).map(secretCard));
    dialog.returnValue = "";
    dialog.onclose = () => {
      cards.replaceChildren();
      if (dialog.returnValue === "accept") secrets.useCopies(fitted);
      work.main.focus();
    };
    dialog.showModal();
  }

  function turnTo(page) {
    if (!page.hidden) return;
    form.hidden = page !== form;
    result.hidden = page !== result;
    page.querySelector("h1").focus();
    scrollTo(0, 0);
  }
}

// The Reveal view.

import { element } from "./dom.js";
import { describeOpening } from "./margin.js";
import { PictureField } from "./picture-field.js";
import { secretCard } from "./secret-card.js";
import { possiblePair } from "./viewers/stereo.js";
import { verdict } from "./widgets.js";
import { Work } from "./work.js";

export function setUpReveal(view) {
  const form = view.querySelector("form");
  const work = new Work(form, async (ask) => {
    const stego = await picture.required();
    const { opened, secrets } = await ask("reveal", { stego, passphrase: form.elements.passphrase.value });
    work.show(headline(opened, secrets.length), secrets.map(secretCard), possiblePair(secrets));
  });
  const picture = new PictureField(work, "stego");
  return picture;
}

function headline(opened, count) {
  const title = count === 1 ? "Here is the secret" : `Here are the ${count} secrets`;
  const [tone, trust] = opened.authenticated
    ? ["good", "Hidden by someone who knew the passphrase, and unchanged since."]
    : ["warning", "It was hidden with no passphrase, so anyone could have written it."];
  return verdict(tone, title, element("p", trust), describeOpening(opened));
}

// The Try it view: a simulated journey, and whether the secret survives it.

import { blobOf } from "./api.js";
import { element, fill, image } from "./dom.js";
import { describeOpening, isNarrow } from "./margin.js";
import { PictureField } from "./picture-field.js";
import { radios, slider, verdict } from "./widgets.js";
import { Work } from "./work.js";

const TRIALS = [
  { title: "A chat app", about: "Shrunk to 1080 pixels and saved as JPEG at quality 70.", channel: () => "messenger" },
  {
    title: "A crop, then a chat app",
    about: "The edges are cut off before it is sent.",
    amount: { label: "Area kept", min: 20, max: 95, step: 5, value: 70, unit: "%" },
    channel: (kept) => `crop=${kept / 100},messenger`,
  },
  { title: "A screenshot", about: "Captured from a phone's screen.", channel: () => "screenshot" },
  {
    title: "JPEG compression",
    about: "Saved again at the same size. Lower quality does more damage.",
    amount: { label: "Quality", min: 10, max: 100, step: 5, value: 60, unit: " of 100" },
    channel: (quality) => `jpeg=${quality}`,
  },
];

export function setUpTry(view) {
  const form = view.querySelector("form");
  const { passphrase } = form.elements;
  let channel;
  const work = new Work(form, async (ask) => {
    const stego = await picture.required();
    work.show(outcome(await ask("try", { stego, passphrase: passphrase.value, channel })));
  });
  const picture = new PictureField(work, "stego");

  function choose({ amount, channel: channelFor }) {
    const set = (value) => {
      channel = channelFor(value);
      work.discard();
    };
    fill(form.querySelector("#amount"), amount && slider(amount.label, amount, (value) => value + amount.unit, set));
    set(amount?.value);
  }

  const describe = ({ title, about }) => [element("strong", title), element("small.about", about)];
  fill(form.querySelector(".choices"), radios(TRIALS, describe, choose));
  return { picture, passphrase };
}

function outcome({ arrived, opened }) {
  const sturdier = element("p", "Hide it again with a sturdier way to travel, or a smaller secret.");
  const picture = element(
    "figure",
    element("div.frame", image(blobOf(arrived.jpeg, "image/jpeg"), "The photo as it would arrive")),
    element("figcaption.hint", `As it would arrive: ${arrived.width} × ${arrived.height}. A real app may differ.`),
  );
  if (!opened) return [verdict("warning", "The secret is lost", sturdier), picture];
  if (isNarrow(opened))
    return [verdict("warning", "It opens, but only just", describeOpening(opened), sturdier), picture];
  return [verdict("good", "It still opens", describeOpening(opened)), picture];
}

// Small controls that several views share.

import { blobOf } from "./api.js";
import { element, image } from "./dom.js";
import { sentence } from "./words.js";

let groups = 0;

export const png = (base64, alt) => image(blobOf(base64, "image/png"), alt);

export const button = (style, label, onclick) => element(`button.${style}`, { type: "button", onclick }, label);

/** `what` completes the label for screen readers: "Copy" "the passphrase". */
export function copyButton(what, text) {
  const label = element("span", { "aria-live": "polite" }, "Copy");
  return button("quiet", [label, element("span.unseen", ` ${what}`)], async () => {
    label.textContent = await navigator.clipboard.writeText(text()).then(
      () => "Copied",
      () => "Not allowed: select it and copy",
    );
    setTimeout(() => (label.textContent = "Copy"), 2500);
  });
}

export function downloadButton(style, label, file) {
  return button(style, [label, element("span.unseen", ` ${file.name}`)], () => {
    const href = URL.createObjectURL(file);
    element("a", { href, download: file.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}

export function gauge(share = 0) {
  const bar = element("div.gauge");
  setGauge(bar, share);
  return bar;
}

export const setGauge = (bar, share) => bar.style.setProperty("--share", Math.min(share, 1));

/** A labelled range. `describe` puts its value into words; `onChange` is called at once, and on every move. */
export function slider(label, { min, max, value, step = 1 }, describe, onChange) {
  const shown = element("span", { "aria-hidden": "true" });
  const input = element("input", { type: "range", min, max, step, value });
  input.oninput = () => {
    shown.textContent = input.ariaValueText = describe(input.valueAsNumber);
    onChange(input.valueAsNumber);
  };
  input.oninput();
  return element("label.slider", element("span", label), shown, input);
}

/** One radio button for each option, the first chosen. `onChange` is called at once, and on every choice. */
export function radios(options, content, onChange) {
  const name = `group-${groups++}`;
  onChange(options[0]);
  return options.map((option, index) =>
    element(
      "label",
      element("input", { type: "radio", name, checked: index === 0, onchange: () => onChange(option) }),
      content(option),
    ),
  );
}

/** A row of tabs over a panel. `panels` maps each tab's title to its content. */
export function switcher(label, panels) {
  const panel = element("div.panel");
  const tabs = radios(Object.keys(panels), String, (title) => panel.replaceChildren(...[panels[title]].flat()));
  for (const tab of tabs) tab.control.className = "unseen";
  return element("div", element("div.switch", { role: "radiogroup", "aria-label": label }, tabs), panel);
}

export const notes = (messages) => messages.map((message) => element("li", sentence(message)));

/** The headline of an outcome. `tone` is "good", "warning" or "plain". */
export const verdict = (tone, title, ...details) =>
  element(`div.verdict.${tone}`, element("h2", { tabIndex: -1 }, title), ...details);

// The message and the files to hide. Smaller copies can stand in for the files, which are kept.

import { blobOf, bytesOf } from "./api.js";
import { element, fill } from "./dom.js";
import { acceptFiles, held } from "./files.js";
import { clearProblems, showProblem } from "./problems.js";
import { button } from "./widgets.js";
import { size } from "./words.js";

export class SecretsField {
  files = [];
  #fitted = null;

  constructor(form, onChange) {
    Object.assign(this, { form, onChange });
    const area = form.querySelector("#secrets");
    this.text = area.querySelector("textarea");
    this.list = area.querySelector("ul");
    this.input = area.querySelector("input");
    this.text.addEventListener("input", () => this.#changed());
    acceptFiles(area, (files) => this.#add(files));
  }

  get empty() {
    return !this.text.value && !this.files.length;
  }

  /** The form fields for what the user gave. */
  get originals() {
    return { text: this.text.value ? new Blob([this.text.value]) : null, files: this.files };
  }

  /** The form fields for what will be hidden. */
  get fields() {
    return this.#fitted ? { text: this.originals.text, packed: blobOf(this.#fitted.packed) } : this.originals;
  }

  /** Takes a reply from /api/fit, or null to go back to the originals. */
  useCopies(fitted) {
    this.#fitted = fitted;
    fill(this.list, fitted ? this.#copyRows() : this.#fileRows());
    this.#changed();
  }

  clear() {
    this.text.value = "";
    this.files = [];
    this.useCopies(null);
  }

  async #add(picked) {
    try {
      const files = await Promise.all(picked.map((file) => held(file, "files")));
      this.files = [...this.files, ...files];
      this.useCopies(null);
    } catch (problem) {
      showProblem(this.form, problem);
    }
  }

  #fileRows() {
    return this.files.map((file) =>
      this.#row(file.name, size(file.size), "Remove", () => (this.files = this.files.filter((kept) => kept !== file))),
    );
  }

  #copyRows() {
    return this.#fitted.secrets.map(({ name, data, reduced }) =>
      reduced ? this.#row(name, "smaller copy", "Undo") : this.#row(name, size(bytesOf(data).length)),
    );
  }

  #row(name, detail, action, onAction) {
    const act = () => {
      onAction?.();
      this.useCopies(null);
      this.input.focus();
    };
    return element(
      "li",
      element("span", element("bdi", name), " ", element("small", detail)),
      action && button("link", [action, element("span.unseen", ` ${name}`)], act),
    );
  }

  #changed() {
    clearProblems(this.form, "files");
    this.onChange();
  }
}

// A place for one picture. The server draws its preview, so HEIC and TIFF show in every browser.

import { blobOf, post, Problem } from "./api.js";
import { element, fill, image } from "./dom.js";
import { acceptFiles, held } from "./files.js";
import { clearProblems, showProblem } from "./problems.js";
import { button, notes } from "./widgets.js";

let count = 0;

export class PictureField {
  file = null;
  #arrival = null;
  #turn = 0;

  constructor(work, name, onChange) {
    const { form } = work;
    Object.assign(this, { work, form, name, onChange });
    const area = form.querySelector(`[data-picture="${name}"]`);
    const { prompt, hint } = area.dataset;
    const id = `picture-problem-${count++}`;
    const accept = "image/*,.heic,.heif,.avif";
    this.input = element("input.unseen", { type: "file", accept, "aria-label": prompt, "aria-describedby": id });
    const invitation = [element("strong", prompt), element("span", "or drop or paste it here"), element("small", hint)];
    this.well = element("label.well.sheet", this.input, invitation);
    this.about = element("div", { role: "status" });
    fill(area, this.well, this.about, element("p.problem", { id, role: "alert", "data-problem": name }));
    acceptFiles(area, ([file]) => this.set(file));
  }

  set(file) {
    this.work.discard();
    this.#arrival = this.#take(file, ++this.#turn);
  }

  clear() {
    this.work.discard();
    this.#turn++;
    this.#show(null);
  }

  /** The file, or null, once any that is on its way has arrived. */
  async settled() {
    await this.#arrival;
    return this.file;
  }

  async required() {
    if (await this.settled()) return this.file;
    throw new Problem({ field: this.name, message: "Choose a picture first." });
  }

  async #take(picked, turn) {
    clearProblems(this.form, this.name);
    this.well.ariaBusy = true;
    try {
      const file = await held(picked);
      const preview = await post("preview", { picture: file });
      if (turn === this.#turn) this.#show(file, preview);
    } catch (problem) {
      if (turn !== this.#turn) return;
      this.well.ariaBusy = false;
      showProblem(this.form, Object.assign(problem, { field: this.name }));
    }
  }

  #show(file, preview) {
    this.file = file;
    this.well.ariaBusy = false;
    this.well.querySelector("img")?.remove();
    this.about.replaceChildren();
    if (file) {
      this.well.append(image(blobOf(preview.jpeg, "image/jpeg"), `Preview of ${file.name}`));
      const remove = () => {
        this.clear();
        this.input.focus();
      };
      const caption = element(
        "p.caption",
        element("span", element("bdi", file.name), ` · ${preview.width} × ${preview.height}`),
        button("link", "Change", () => this.input.click()),
        button("link", "Remove", remove),
      );
      fill(this.about, caption, element("ul.notes", notes(preview.notes)));
    }
    this.onChange?.();
  }
}

// Long work for a form: progress and a cancel button in place of its main button, then the outcome or the problem.

import { post } from "./api.js";
import { element, fill } from "./dom.js";
import { clearProblems, showProblem } from "./problems.js";
import { button, gauge, setGauge } from "./widgets.js";
import { capitalised } from "./words.js";

export class Work {
  #running = null;

  /** `onSubmit(ask)` does the form's job, where `ask(name, fields)` is a request whose progress shows. */
  constructor(form, onSubmit) {
    this.form = form;
    this.main = form.querySelector("[data-work] > button");
    this.outcome = form.querySelector("[data-outcome]");
    this.stage = element("p", { role: "status" });
    this.bar = Object.assign(gauge(), { role: "progressbar", ariaLabel: "Progress" });
    this.cancel = button("quiet", "Cancel", () => this.#running.abort());
    this.panel = element("div.working", { hidden: true }, this.stage, this.bar, this.cancel);
    this.main.after(this.panel, element("p.problem", { role: "alert", "data-problem": "" }));

    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.run(onSubmit);
    });
    form.addEventListener("input", ({ target }) => target.name === "passphrase" && clearProblems(form, "passphrase"));
  }

  async run(job) {
    if (this.#running) return;
    const { signal } = (this.#running = new AbortController());
    const starter = document.activeElement;
    const onProgress = (update) => this.#report(update);
    this.clear();
    this.#report({ stage: "starting", done: 0 });
    this.#showPanel(true);
    this.cancel.focus();
    let field;
    try {
      await job((name, fields) => post(name, fields, { signal, onProgress }));
    } catch (error) {
      if (!signal.aborted) field = showProblem(this.form, error);
    } finally {
      const focusIsFree = document.activeElement === this.cancel;
      this.#running = null;
      this.#showPanel(false);
      if (focusIsFree) (field ?? starter).focus({ preventScroll: true });
    }
  }

  /** Shows an outcome under the form, and takes the reader to its heading. */
  show(...content) {
    fill(this.outcome, ...content);
    this.outcome.querySelector("h2").focus({ preventScroll: true });
    this.outcome.firstChild.scrollIntoView({ block: "nearest" });
  }

  /** Forgets the last outcome and problems. */
  clear() {
    clearProblems(this.form);
    this.outcome?.replaceChildren();
  }

  /** For when the input has changed, so that no answer to the old input shows beside the new one. */
  discard() {
    this.#running?.abort();
    this.outcome?.replaceChildren();
  }

  #showPanel(working) {
    this.panel.hidden = !working;
    this.main.hidden = working;
  }

  #report({ stage, done }) {
    const text = `${capitalised(stage)}…`;
    if (this.stage.textContent !== text) this.stage.textContent = text;
    this.bar.ariaValueNow = Math.round(done * 100);
    setGauge(this.bar, Math.max(done, 0.04));
  }
}

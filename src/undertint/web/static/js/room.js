// The choice of how the photo travels, what each way holds, and the meter of the room left.

import { post, Problem } from "./api.js";
import { element, fill } from "./dom.js";
import { ROUTES } from "./routes.js";
import { radios, setGauge } from "./widgets.js";
import { sentence, size } from "./words.js";

export class Room {
  route = ROUTES[0];
  #holds = new Map(); // for each route: bytes, or the Problem that rules it out
  #needed = 0; // bytes, or a Problem
  #survey = new AbortController();
  #measuring = false;
  #stale = false;

  constructor(form, cover, secrets, onRoute) {
    Object.assign(this, { cover, secrets });
    this.panel = form.querySelector("#room");
    this.meter = this.panel.querySelector(".gauge");
    [this.status, this.detail] = this.panel.querySelectorAll("span");
    this.shrink = form.querySelector("#shrink");
    this.roomier = form.querySelector("#roomier");
    this.labels = new Map(ROUTES.map((route) => [route, element("small")]));
    this.choices = radios(
      ROUTES,
      (route) => [element("strong", route.title), this.labels.get(route), element("small.about", route.about)],
      (route) => {
        this.route = route;
        this.#draw();
        onRoute();
      },
    );
    fill(form.querySelector(".choices"), this.choices);
  }

  get available() {
    return this.#holds.get(this.route);
  }

  /** Asks what the cover holds on each route, the chosen one first. */
  async survey() {
    this.#survey.abort();
    const { signal } = (this.#survey = new AbortController());
    this.#holds.clear();
    this.#draw();
    while (this.cover.file && this.#holds.size < ROUTES.length) {
      const route = [this.route, ...ROUTES].find((candidate) => !this.#holds.has(candidate));
      const holds = await bytesFrom("capacity", { cover: this.cover.file, ...route.fields }, signal);
      if (signal.aborted) return;
      this.#holds.set(route, holds);
      this.#draw();
    }
  }

  /** Asks what the secrets take. However fast the typing, one request is out at a time. */
  async measure() {
    this.#stale = true;
    if (this.#measuring) return;
    this.#measuring = true;
    while (this.#stale) {
      this.#stale = false;
      this.#needed = this.secrets.empty ? 0 : await bytesFrom("size", this.secrets.fields);
      this.#draw();
      await new Promise((resume) => setTimeout(resume, 250));
    }
    this.#measuring = false;
  }

  #draw() {
    for (const [route, label] of this.labels) {
      const holds = this.#holds.get(route);
      label.textContent = holds === undefined ? "" : holds > 0 ? `holds ${size(holds)}` : "no room";
    }
    const [needed, available] = [this.#needed, this.available];
    const problem = [needed, available].find((answer) => answer instanceof Problem);
    const over = needed > available;
    const share = over ? 1 : needed / available || 0;
    setGauge(this.meter, share && Math.max(share, 0.01));
    this.meter.ariaValueNow = Math.round(share * 100);
    this.panel.classList.toggle("over", over || Boolean(problem));
    const [status, detail] = problem ? [sentence(problem.message)] : this.#describe(needed, available);
    if (this.status.textContent !== status) this.status.textContent = status;
    fill(this.detail, detail);
    this.shrink.hidden = !(over && available > 0 && this.secrets.files.length);
    this.#offerRoomier(over);
  }

  /** The state, which screen readers announce, and its figures, which change with every key and so are not. */
  #describe(needed, available) {
    if (!this.cover.file) return ["Choose a photo to see how much it holds."];
    if (available === undefined) return ["Measuring the photo…"];
    if (!needed) return [`Room for ${size(available)}.`];
    if (needed > available)
      return ["Too large:", `it takes ${size(needed)}, and there is room for ${size(available)}.`];
    const caution = needed > available / 4 ? " The fuller the photo, the more the change shows." : "";
    return ["It fits.", `${size(needed)} used, ${size(available - needed)} left.${caution}`];
  }

  /** Someone who asked to go unnoticed is never nudged towards a way that is easier to detect. */
  #offerRoomier(over) {
    const index = ROUTES.findIndex((route) => !route.discreet && this.#holds.get(route) >= this.#needed);
    this.roomier.hidden = !over || index < 0 || Boolean(this.route.discreet);
    if (this.roomier.hidden) return;
    this.roomier.textContent = `Switch to “${ROUTES[index].title}”`;
    this.roomier.onclick = () => {
      this.choices[index].control.click();
      this.choices[index].control.focus();
    };
  }
}

const bytesFrom = (name, fields, signal) =>
  post(name, fields, { signal }).then(
    ({ bytes }) => bytes,
    (problem) => problem,
  );

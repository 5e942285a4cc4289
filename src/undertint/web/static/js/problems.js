// Errors, shown beside the field that caused them. The field keeps what was put into it.

import { Problem } from "./api.js";
import { sentence, size } from "./words.js";

export function showProblem(form, problem) {
  if (!(problem instanceof Problem)) throw problem;
  const slot =
    form.querySelector(`[data-problem="${CSS.escape(problem.field)}"]`) ?? form.querySelector('[data-problem=""]');
  slot.textContent = wording(problem);
  const [field] = fieldsOf(form, slot);
  field?.setAttribute("aria-invalid", "true");
  slot.scrollIntoView({ block: "nearest" });
  return field;
}

/** Clears one field's problem, or all of them. */
export function clearProblems(form, field) {
  for (const slot of form.querySelectorAll(field ? `[data-problem="${field}"]` : "[data-problem]")) {
    slot.textContent = "";
    for (const input of fieldsOf(form, slot)) input.removeAttribute("aria-invalid");
  }
}

const fieldsOf = (form, slot) => form.querySelectorAll(`[aria-describedby~="${slot.id}"]`);

function wording({ kind, message, needed, available }) {
  if (kind === "nothing-found") {
    return (
      "Nothing opened. Check the passphrase, and that this is the right photo. " +
      "A wrong passphrase, a photo with no secret and a badly damaged one all look the same."
    );
  }
  if (kind === "does-not-fit" && needed > available) {
    return (
      `This needs ${size(needed)}, and the photo holds ${size(available)} when it travels this way. ` +
      "Take something out, or choose a way to travel that holds more."
    );
  }
  return sentence(message);
}

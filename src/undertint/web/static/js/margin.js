// How comfortably a secret opened.

import { element } from "./dom.js";
import { percent } from "./words.js";

const NARROW = 0.15;

export const isNarrow = ({ margin }) => margin !== null && margin < NARROW;

export function describeOpening({ margin, found }) {
  return [
    margin !== null && element("p", `Margin: ${percent(Math.max(margin, 0))} more signal arrived than was needed.`),
    found && element("p", `The photo had been ${found}.`),
  ];
}

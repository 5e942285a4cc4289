// A volume, one slice at a time, along any of its three axes.

import { bytesOf } from "../api.js";
import { element } from "../dom.js";
import { slider, switcher } from "../widgets.js";

export function volumeViewer({ shape, spacing, voxels }, name) {
  const volume = { shape, spacing, values: bytesOf(voxels), strides: [shape[1] * shape[2], shape[2], 1] };
  const panels = [0, 1, 2].map((axis) => [`Axis ${axis + 1}`, slices(volume, axis, name)]);
  return switcher("Direction of the slices", Object.fromEntries(panels));
}

function slices({ shape, spacing, values, strides }, axis, name) {
  const [down, across] = [0, 1, 2].filter((other) => other !== axis);
  const [height, width, count] = [shape[down], shape[across], shape[axis]];
  const canvas = element("canvas", { width, height, role: "img", "aria-label": `A slice of ${name}` });
  canvas.style.setProperty("--ratio", (width * spacing[across]) / (height * spacing[down]));
  const slice = new ImageData(width, height);

  function draw(number) {
    for (let row = 0, at = 0; row < height; row++) {
      for (let column = 0; column < width; column++, at += 4) {
        slice.data.fill(
          values[(number - 1) * strides[axis] + row * strides[down] + column * strides[across]],
          at,
          at + 3,
        );
        slice.data[at + 3] = 255;
      }
    }
    canvas.getContext("2d").putImageData(slice, 0, 0);
  }

  const range = { min: 1, max: count, value: Math.ceil(count / 2) };
  return [element("div.slice", canvas), slider("Slice", range, (number) => `${number} of ${count}`, draw)];
}

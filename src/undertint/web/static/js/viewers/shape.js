// A mesh or point cloud that turns under the mouse, a finger or the arrow keys. three.js loads only now.

import { element } from "../dom.js";

export function shapeViewer(view, name) {
  const canvas = element("canvas.shape", { tabIndex: 0, role: "application", "aria-label": `3D view of ${name}` });
  const hint = element("figcaption.hint", "Drag to turn it, then scroll to zoom. Or use the arrow keys, + and −.");
  import("./scene.js")
    .then(({ showShape }) => showShape(canvas, view))
    .catch(() => {
      canvas.remove();
      hint.textContent = "This browser cannot show 3D. The download is complete all the same.";
    });
  return element("figure", canvas, hint);
}

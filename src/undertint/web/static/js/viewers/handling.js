// Dragging, scrolling and keys, as moves of a shape: {right, down} in radians, {closer} as the logarithm of a zoom.

const STEP = Math.PI / 12;
const KEYS = {
  ArrowLeft: { right: -STEP },
  ArrowRight: { right: STEP },
  ArrowUp: { down: -STEP },
  ArrowDown: { down: STEP },
  "+": { closer: 0.15 },
  "=": { closer: 0.15 },
  "-": { closer: -0.15 },
};

export function handle(canvas, move) {
  canvas.onpointerdown = ({ pointerId }) => canvas.setPointerCapture(pointerId);
  canvas.onpointermove = ({ pointerId, movementX, movementY }) => {
    if (canvas.hasPointerCapture(pointerId)) move({ right: movementX / 100, down: movementY / 100 });
  };
  canvas.onwheel = (event) => {
    if (document.activeElement !== canvas) return; // someone scrolling past it wants the page to move
    event.preventDefault();
    move({ closer: -event.deltaY / 600 });
  };
  canvas.onkeydown = (event) => {
    if (!KEYS[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    move(KEYS[event.key]);
  };
}

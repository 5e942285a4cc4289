// Draws a shape with three.js. It is given bare numbers and has no loader, so a 3D file cannot make it fetch anything.

import * as three from "../../vendor/three/three.min.js";
import { bytesOf } from "../api.js";

const CLAY = 0xd9a184;
const TURN = Math.PI / 12;
const KEYS = {
  ArrowLeft: (controls) => controls.rotateLeft(-TURN),
  ArrowRight: (controls) => controls.rotateLeft(TURN),
  ArrowUp: (controls) => controls.rotateUp(-TURN),
  ArrowDown: (controls) => controls.rotateUp(TURN),
  "+": (controls) => controls.dollyIn(0.85),
  "=": (controls) => controls.dollyIn(0.85),
  "-": (controls) => controls.dollyOut(0.85),
};

// Browsers allow only a few WebGL contexts, so one renderer draws every shape and each canvas gets a copy.
const renderer = new three.WebGLRenderer({ antialias: true, alpha: true });

export function showShape(canvas, view) {
  const shape = view.triangles ? mesh(view) : points(view);
  const camera = new three.PerspectiveCamera(35, 1, 0.05, 50);
  camera.position.set(1.5, 1.1, 2.7);
  const lamp = new three.DirectionalLight(0xffffff, 2);
  lamp.position.set(1, 2, 1);
  const scene = new three.Scene().add(shape, camera.add(lamp), new three.HemisphereLight(0xffffff, 0x556666, 1.1));

  function draw() {
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
    if (!width || !height) return shape.geometry.dispose(); // hidden or removed; drawing again uploads it again
    Object.assign(canvas, { width, height });
    camera.aspect = width / height;
    camera.updateProjectionMatrix();
    renderer.setSize(width, height, false);
    renderer.render(scene, camera);
    canvas.getContext("2d").drawImage(renderer.domElement, 0, 0);
  }

  const controls = Object.assign(new three.OrbitControls(camera, canvas), { minDistance: 0.3, maxDistance: 12 });
  controls.addEventListener("change", draw);
  new ResizeObserver(draw).observe(canvas);
  canvas.addEventListener("keydown", (event) => {
    if (!KEYS[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    KEYS[event.key](controls);
  });
}

function mesh(view) {
  const geometry = vertices(view).setIndex(new three.BufferAttribute(new Uint32Array(bytesOf(view.triangles).buffer), 1));
  const material = new three.MeshLambertMaterial({ ...paint(view), flatShading: true, side: three.DoubleSide });
  return new three.Mesh(geometry, material);
}

function points(view) {
  const geometry = vertices(view);
  const size = Math.min(Math.max(5 / Math.sqrt(geometry.attributes.position.count), 0.015), 0.08);
  return new three.Points(geometry, new three.PointsMaterial({ ...paint(view), size }));
}

const paint = ({ colours }) => (colours ? { vertexColors: true } : { color: CLAY });

/** The vertices, centred and scaled into a sphere of radius 1. */
function vertices({ positions, colours }) {
  const geometry = new three.BufferGeometry();
  geometry.setAttribute("position", new three.BufferAttribute(new Float32Array(bytesOf(positions).buffer), 3));
  if (colours) {
    const colour = new three.Color();
    const linear = Float32Array.from(bytesOf(colours), (value) => colour.setRGB(value / 255, 0, 0, three.SRGBColorSpace).r);
    geometry.setAttribute("color", new three.BufferAttribute(linear, 3));
  }
  geometry.center().computeBoundingSphere();
  const scale = 1 / (geometry.boundingSphere.radius || 1);
  return geometry.scale(scale, scale, scale);
}

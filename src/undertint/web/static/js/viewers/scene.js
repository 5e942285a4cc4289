// Draws a shape with three.js. It is given bare numbers and has no loader, so a 3D file cannot make it fetch anything.

import * as three from "../../vendor/three/three.min.js";
import { bytesOf } from "../api.js";
import { handle } from "./handling.js";

const CLAY = 0xd9a184;
const [RIGHT, UP] = [new three.Vector3(1, 0, 0), new three.Vector3(0, 1, 0)];

// Browsers allow only a few WebGL contexts, so one renderer draws every shape and each canvas gets a copy.
const renderer = new three.WebGLRenderer({ antialias: true, alpha: true });

export function showShape(canvas, view) {
  const shape = view.triangles ? mesh(view) : points(view);
  const camera = new three.PerspectiveCamera(35, 1, 1, 6);
  shape.rotation.set(0.35, -0.5, 0);
  camera.position.z = 3.4;
  const lamp = new three.DirectionalLight(0xffffff, 2);
  lamp.position.set(1, 2, 2);
  const scene = new three.Scene().add(shape, lamp, new three.HemisphereLight(0xffffff, 0x556666, 1.1));

  function draw() {
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
      Math.round(side * devicePixelRatio),
    );
    if (!width || !height) return shape.geometry.dispose(); // hidden or removed; drawing again uploads it again
    Object.assign(canvas, { width, height });
    camera.aspect = width / height;
    camera.updateProjectionMatrix();
    renderer.setSize(width, height, false);
    renderer.render(scene, camera);
    canvas.getContext("2d").drawImage(renderer.domElement, 0, 0);
  }

  // The shape turns about the screen's axes, because files do not agree on which way is up.
  handle(canvas, ({ right = 0, down = 0, closer = 0 }) => {
    shape.rotateOnWorldAxis(UP, right).rotateOnWorldAxis(RIGHT, down);
    camera.zoom = Math.min(Math.max(camera.zoom * Math.exp(closer), 0.4), 20);
    draw();
  });
  new ResizeObserver(draw).observe(canvas);
}

function mesh(view) {
  const geometry = vertices(view).setIndex(
    new three.BufferAttribute(new Uint32Array(bytesOf(view.triangles).buffer), 1),
  );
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
    const linear = Float32Array.from(
      bytesOf(colours),
      (value) => colour.setRGB(value / 255, 0, 0, three.SRGBColorSpace).r,
    );
    geometry.setAttribute("color", new three.BufferAttribute(linear, 3));
  }
  geometry.center().computeBoundingSphere();
  const scale = 1 / (geometry.boundingSphere.radius || 1);
  return geometry.scale(scale, scale, scale);
}

// Talking to the server. /openapi.json describes every request and reply.

import { size } from "./words.js";

export class Problem extends Error {
  constructor({ message, ...details }) {
    super(message);
    Object.assign(this, details);
  }
}

const stopped = () =>
  new Problem({ message: "undertint has stopped. Start it again, and use the page that it opens." });

export async function get(name) {
  try {
    return await (await fetch(`api/${name}`)).json();
  } catch {
    throw stopped();
  }
}

const limits = await get("limits");

export function checkUpload(bytes, field) {
  if (bytes > limits.upload_bytes) {
    const message = `That comes to ${size(bytes)}, and this page takes up to ${size(limits.upload_bytes)}.`;
    throw new Problem({ field, message });
  }
}

/** Resolves to the reply's result, or throws its Problem. Aborting `signal` cancels the work on the server too. */
export async function post(name, fields, { signal, onProgress } = {}) {
  const body = new FormData();
  for (const [field, values] of Object.entries(fields)) {
    for (const value of [values].flat()) if (value != null) body.append(field, value);
  }
  checkUpload([...body.values()].reduce((total, value) => total + (value.size ?? 0), 0));
  try {
    const response = await fetch(`api/${name}`, { method: "POST", body, signal });
    if (!response.ok) throw new Problem(await response.json());
    let last;
    for await (const line of lines(response.body)) {
      last = JSON.parse(line);
      if (last.stage !== null) onProgress?.(last);
    }
    if (last?.result) return last.result;
    throw last?.problem ? new Problem(last.problem) : stopped();
  } catch (error) {
    throw error instanceof TypeError ? stopped() : error;
  }
}

async function* lines(stream) {
  const reader = stream.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const pieces = chunk.value.split("\n");
    pieces[0] = unfinished + pieces[0];
    unfinished = pieces.pop();
    yield* pieces;
  }
}

export function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

export const blobOf = (base64, type) => new Blob([bytesOf(base64)], { type });

/** Its type is opaque, so that a browser saves a stranger's HTML or SVG and never renders it. */
export const fileOf = ({ name, data }) => new File([bytesOf(data)], name, { type: "application/octet-stream" });

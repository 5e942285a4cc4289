// Getting files from the user: picked, dropped or pasted.

import { checkUpload, Problem } from "./api.js";

/** Calls `take(files)` with what is picked in the area's file input, dropped on the area, or pasted into it. */
export function acceptFiles(area, take) {
  const input = area.querySelector("input[type=file]");
  input.addEventListener("change", () => {
    const files = [...input.files];
    input.value = ""; // so that picking the same file again counts
    if (files.length) take(files);
  });
  area.addEventListener("dragover", ({ dataTransfer }) =>
    area.classList.toggle("dragging", dataTransfer.types.includes("Files")),
  );
  for (const end of ["dragleave", "drop"]) area.addEventListener(end, () => area.classList.remove("dragging"));
  catchFiles(area, take);
}

/** Takes dropped and pasted files that nothing nearer took. Left alone, the browser would leave the page for them. */
export function catchFiles(area, take) {
  area.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  for (const type of ["drop", "paste"]) {
    area.addEventListener(type, (event) => {
      const { files, types } = event.dataTransfer ?? event.clipboardData;
      // Word processors put a picture of the copied text beside the text itself.
      const isTyping =
        type === "paste" && types.includes("text/plain") && event.target.matches("textarea, [type=text]");
      if (!files.length || isTyping || event.defaultPrevented) return;
      event.preventDefault();
      take([...files]);
    });
  }
}

/** A copy in memory, which stays good if the file on disk moves or changes. */
export async function held(file, field) {
  checkUpload(file.size, field);
  try {
    return new File([await file.arrayBuffer()], file.name);
  } catch {
    throw new Problem({ field, message: `“${file.name}” cannot be read. If it is a folder, zip it first.` });
  }
}

// Building elements. Strings only ever become text nodes, never markup.

/** element("p.hint", {id: "x", onclick}, "text", child). The properties are optional; empty children are skipped. */
export function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.includes("-") || name === "role") node.setAttribute(name, value);
      else node[name] = value;
    }
  }
  fill(node, ...children);
  return node;
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(2).filter(Boolean));
}

/** Shows a blob. Its address is withdrawn as soon as it has loaded, so nothing else can fetch it. */
export function image(blob, alt) {
  const src = URL.createObjectURL(blob);
  const withdraw = () => URL.revokeObjectURL(src);
  return element("img", { src, alt, draggable: false, onload: withdraw, onerror: withdraw });
}

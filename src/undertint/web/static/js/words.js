// Numbers and the library's messages, in plain words.

export function size(bytes) {
  if (bytes < 1000) return `${bytes} ${bytes === 1 ? "byte" : "bytes"}`;
  const [value, unit] = bytes < 999_500 ? [bytes / 1e3, "kB"] : [bytes / 1e6, "MB"];
  return `${value.toFixed(value < 99.95 ? 1 : 0)} ${unit}`;
}

export const percent = (share) => `${Math.round(share * 100)}%`;

export const capitalised = (text) => text.replace(/^[a-z](?=[a-z]*([ ,:;]|$))/, (first) => first.toUpperCase());

/** A message of the library as a sentence, less any line that advises a command-line option. */
export function sentence(message) {
  const [first, ...rest] = message.split("\n");
  const text = [first, ...rest.filter((line) => !/(^|\s)--?[a-z]/.test(line))].join("\n");
  return capitalised(/[.!?]$/.test(text) ? text : `${text}.`);
}

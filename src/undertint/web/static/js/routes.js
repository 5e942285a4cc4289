// The ways that a photo can travel, in the user's words and in the library's. The sturdy ones come first.

const AS_A_FILE =
  "Send it as a file: an email attachment, or “Document” or “File” in a chat app. Sent as a photo, it loses the secret.";

export const ROUTES = [
  {
    title: "Through a chat app",
    about: "Survives being shrunk and recompressed, as WhatsApp, Signal and Telegram do.",
    advice: "Send it like any other photo, without cropping or filters.",
    fields: { method: "neural", survive: "messenger" },
  },
  {
    title: "It may be cropped or screenshotted",
    about: "The sturdiest way, and the one that holds least.",
    advice: "Send or post it like any other photo.",
    fields: { method: "neural", survive: "edit" },
  },
  {
    title: "As a file",
    about: "By email, cloud or USB stick, with the file unchanged.",
    advice: AS_A_FILE,
    fields: { method: "neural", survive: "file" },
  },
  {
    title: "As a file, with the most room",
    about: "The file must stay unchanged, and free tools can spot it.",
    advice: AS_A_FILE,
    fields: { method: "lsb" },
  },
  {
    title: "It must go unnoticed",
    about: "The hardest for software to detect, though no way is undetectable. The file must stay unchanged.",
    advice: `${AS_A_FILE} Never share the original: comparing the two gives it away.`,
    fields: { method: "adaptive" },
    discreet: true,
  },
];

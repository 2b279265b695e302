import { DEFAULT_KIND, kindNamed } from "../kinds/list.js";
import type { Writer } from "./writer.js";

export const PLACEHOLDER = "Placeholder: no model wrote this, and it fixes nothing.";

/** Shows the way that a written fix takes, with no model. */
export const ECHO: Writer = {
  name: "echo",
  async write({ kinds: [kind = DEFAULT_KIND] }) {
    const { noun, drafting } = kindNamed(kind);
    const none = { kind: "none", reason: `${noun} acts on real calls, so there is no placeholder for one` };
    return JSON.stringify(drafting.placeholder ? { kind, ...drafting.placeholder(PLACEHOLDER) } : none);
  },
};

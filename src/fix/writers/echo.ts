import type { Draft } from "../../core/model/draft.js";
import type { FixKind } from "../../core/model/fix.js";
import type { Writer } from "./writer.js";

export const PLACEHOLDER = "Placeholder: no model wrote this, and it fixes nothing.";

const REPLIES: Record<FixKind, Draft | { kind: "none"; reason: string }> = {
  note: { kind: "note", advice: PLACEHOLDER },
  skill: { kind: "skill", name: "placeholder", description: PLACEHOLDER, body: PLACEHOLDER },
  environment: { kind: "environment", advice: PLACEHOLDER, setup: "true" },
  guard: { kind: "none", reason: "a guard stops real calls, so there is no placeholder for one" },
};

/** Shows the way that a written fix takes, with no model. */
export const ECHO: Writer = {
  name: "echo",
  write: async ({ kinds }) => JSON.stringify(REPLIES[kinds[0] ?? "note"]),
};

import type { Objection } from "../../core/model/decision.js";

export function block(code: string, message: string): Objection {
  return { code, ruling: "block", message };
}

export function approval(code: string, message: string): Objection {
  return { code, ruling: "needs_approval", message };
}

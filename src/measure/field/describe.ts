import { count } from "../../core/model/text.js";
import type { FieldArm, FieldTrial } from "./record.js";

/** What the two arms did, in a sentence. */
export function describeArms({ outcome, control, treated }: FieldTrial): string {
  if (outcome === "recurrence") {
    const share = ({ affected, sessions }: FieldArm): string => `${affected} of ${count(sessions, "session")}`;
    return `The failure recurred in ${share(control)} without the note, and in ${share(treated)} with it.`;
  }
  const cost = ({ detour, sessions }: FieldArm): string =>
    `${count(detour.calls, "call")} in ${count(sessions, "session")}`;
  return `Detours took ${cost(control)} without the guard, and ${cost(treated)} with it.`;
}

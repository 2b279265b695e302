import type { AtlasFix } from "../../src/report/atlas/data.js";

/** What is stored, unless its file, its clients or the gate now says otherwise. */
export function standingOf(fix: AtlasFix): string {
  const { state, isMissing, gate, sinceLanding } = fix;
  if (isOnTrial(fix)) return "on_trial";
  if (isMissing) return "missing";
  if (sinceLanding && sinceLanding.standing !== "in_force") return "not_in_force";
  return (state === "proposed" || state === "queued") && gate?.ruling === "block" ? "blocked" : state;
}

/** The gate blocks such a fix, but only until its field trial ends. */
export function isOnTrial({ state, gate }: AtlasFix): boolean {
  return state !== "rejected" && gate?.objections.some(({ code }) => code === "in_field_trial") === true;
}

import type { Replay } from "./replay.js";

/** The order in which a witness is run without and with a fix, and what a run that breaks the pattern means. */

export type ReplayArm = "without" | "with";

/**
 * A witness that is red with chance p, whatever the fix, passes all twelve with chance p⁶(1 − p)⁶: at most 1 in 4,096.
 * The arms change at uneven steps, so that a fault that comes and goes with the clock does not fall in with them.
 */
export const SCHEDULE: readonly ReplayArm[] = [
  "without",
  "without",
  "without",
  "with",
  "with",
  "without",
  "with",
  "without",
  "with",
  "with",
  "with",
  "without",
];

/** An unexpected result in an arm's first run ends the proof. So many more runs tell a steady result from a flaky one. */
const REPEATS = 3;

const EXPECTED = { without: "red", with: "green" } as const;

export type Alternation = "holds" | "already_green" | "not_reproduced" | "not_fixed" | "flaky";

export async function alternate(
  run: (arm: ReplayArm) => Promise<Replay["result"]>,
  schedule = SCHEDULE,
): Promise<Alternation> {
  for (const [index, arm] of schedule.entries()) {
    const result = await run(arm);
    if (result === EXPECTED[arm]) continue;
    if (index > schedule.indexOf(arm)) return "flaky";
    for (let again = 0; again < REPEATS; again++) if ((await run(arm)) !== result) return "flaky";
    if (arm === "with") return "not_fixed";
    return result === "green" ? "already_green" : "not_reproduced";
  }
  return "holds";
}

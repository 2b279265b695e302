/** The order of a replay's runs, and what a run that breaks it means. It runs nothing itself. */

export type Arm = "without" | "with";

/** `red` is a failure with the sealed signature, and `other` any other. */
export type Colour = "green" | "red" | "other";

/**
 * A witness that is red with chance p, whatever the fix, passes all twelve with chance p⁶(1 − p)⁶: at most 1 in 4,096.
 * The arms change at uneven steps, so that a fault that comes and goes with the clock does not fall in with them.
 */
export const SCHEDULE: readonly Arm[] = [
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

/** When an arm's very first run is contrary the proof is over, and these runs only tell a steady result from a flaky one. */
export const NAMING_RUNS = 3;

const EXPECTED = { without: "red", with: "green" } as const;

export type Alternation = "holds" | "already_green" | "not_reproduced" | "not_fixed" | "flaky";

export async function alternate(run: (arm: Arm) => Promise<Colour>): Promise<Alternation> {
  for (const [index, arm] of SCHEDULE.entries()) {
    const colour = await run(arm);
    if (colour === EXPECTED[arm]) continue;
    if (index > SCHEDULE.indexOf(arm)) return "flaky";
    for (let again = 0; again < NAMING_RUNS; again++) if ((await run(arm)) !== colour) return "flaky";
    if (arm === "with") return "not_fixed";
    return colour === "green" ? "already_green" : "not_reproduced";
  }
  return "holds";
}

import type { Witness } from "../../core/model/criterion.js";
import { clipEnd, count } from "../../core/model/text.js";
import { type Inspection, inspect } from "./inspection.js";
import { type Conditions, CouldNotRun, describeFailure, type Replayer, rootsOf } from "./replay.js";
import type { StagedFix } from "./staging.js";
import { findObstacle } from "./witnesses.js";

interface Regressions {
  /** The checks that are green in the sandbox both without the fix and with it. */
  readonly held: number;
  /** Those that are not steadily green there even without it, and so say nothing. */
  readonly unusable: number;
  readonly broken: string | null;
}

/** `isVoid`: the sandbox kept something from the check, which is no harm by the fix. */
type CheckOutcome = Pick<Inspection, "tests"> & { readonly problem: string | null; readonly isVoid?: boolean };

/** A check has regressed if it is green, then worse with the fix, and both happen again. */
export async function findRegression(
  checks: readonly Witness[],
  witness: Witness,
  staged: StagedFix,
  replayer: Replayer,
): Promise<Regressions> {
  const { machine } = replayer.settings;
  const sharesFolders = (check: Witness): boolean =>
    findObstacle(check, machine) === null && `${rootsOf(check, machine)}` === `${rootsOf(witness, machine)}`;
  const own = checks.filter(({ project }) => project === witness.project);
  let held = 0;
  for (const [index, check] of own.entries()) {
    const first = sharesFolders(check) ? await compare(check, staged, replayer) : null;
    if (first?.harm === null) held++;
    if (!first?.harm) continue;
    const harm = (await compare(check, staged, replayer))?.harm;
    if (harm)
      return { held, unusable: index - held, broken: `\`${clipEnd(check.command, 80)}\` was green, and now ${harm}` };
  }
  return { held, unusable: own.length - held, broken: null };
}

/** Null if the check is not green without the fix. */
async function compare(check: Witness, staged: StagedFix, replayer: Replayer): Promise<{ harm: string | null } | null> {
  const before = await runCheck(check, staged.without, replayer);
  if (before.problem !== null) return null;
  const after = await runCheck(check, staged.with, replayer);
  if (after.isVoid) throw new CouldNotRun(`With the fix, \`${clipEnd(check.command, 80)}\` ${after.problem}.`);
  const lost = (before.tests?.passed ?? 0) - (after.tests?.passed ?? 0);
  return { harm: after.problem ?? (lost > 0 ? `passes ${count(lost, "test")} fewer` : null) };
}

async function runCheck(check: Witness, conditions: Conditions, replayer: Replayer): Promise<CheckOutcome> {
  const { watched, read } = inspect(check, [], replayer.settings.machine);
  const replay = await replayer.attempt(check, { form: "check", watched, conditions });
  if (replay.result === "could_not_run")
    return { tests: null, problem: `is stopped: ${replay.reason}`, isVoid: replay.cause === "interference" };
  return { tests: read(replay).tests, problem: replay.result === "green" ? null : `fails: ${describeFailure(replay)}` };
}

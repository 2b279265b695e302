import type { Failure } from "../../core/model/call.js";
import type { Witness } from "../../core/model/criterion.js";
import type { Measurement, RedToGreen, Verdict } from "../../core/model/evidence.js";
import { type EnvironmentContent, isInScope } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import { isWithin } from "../../core/model/paths.js";
import { clusterIdOf } from "../../core/model/signature.js";
import { count } from "../../core/model/text.js";
import { postConditionsOf } from "../../fix/propose/post-conditions.js";
import { type Alternation, type Arm, alternate, type Colour } from "./alternation.js";
import { findRegression } from "./regressions.js";
import { type Conditions, complaintOf, obstacleTo, type Replay } from "./replay.js";
import type { Rig } from "./replay-context.js";
import { type Finding, findingOf, Runner } from "./runner.js";
import { type Staged, type Staging, withStagedFix } from "./staging.js";
import { flawInCure } from "./tampering/cure.js";
import { noteOnRemoved, removedBy } from "./tampering/removals.js";

/** A project moves on, and an old witness may no longer fail. The first that does is the only one put on trial. */
const MAX_TRIED = 3;

type Figured = Finding & { readonly figures?: RedToGreen };

/** Shows that an edit or a set-up command cures the unchanged witness. The user's files never change. */
export function measureEnvironment(fix: EnvironmentContent, rig: Rig, allowNetwork: boolean): Promise<Measurement> {
  return withWitnesses(fix, rig, async (witnesses, runner) => {
    let first: Finding | undefined;
    for (const witness of witnesses) {
      const finding = await findingOf(tryWitness({ fix, witness, runner, allowNetwork }));
      if (finding.verdict !== "already_green" && finding.verdict !== "not_reproduced") return finding;
      first ??= finding;
    }
    return first as Finding;
  });
}

/** Hands `prove` the witnesses that can run here, at least one, and makes a measurement of what it finds. */
export async function withWitnesses(
  fix: EnvironmentContent,
  rig: Rig,
  prove: (witnesses: readonly [Witness, ...Witness[]], runner: Runner) => Promise<Figured>,
): Promise<Measurement> {
  const ranNothing = (verdict: Verdict, detail: string): Measurement => ({
    method: "replay",
    verdict,
    detail,
    figures: { runs: 0 },
    runs: [],
  });
  const witnesses = fix.criterion.witnesses.filter(({ project }) => isInScope(fix.scope, project));
  if (!witnesses[0]) return ranNothing("not_replayable", "No recorded command can be run again to test this fix.");
  const [first, ...rest] = runnable(witnesses, rig.machine).slice(0, MAX_TRIED);
  if (!first) return ranNothing("could_not_run", obstacleTo(witnesses[0], rig.machine) as string);
  const settings = await rig.open();
  if ("missing" in settings) return ranNothing("could_not_run", `${settings.missing} Nothing was run.`);

  const runner = new Runner(settings);
  const { verdict, detail, figures }: Figured = await findingOf(prove([first, ...rest], runner));
  return { method: "replay", verdict, detail, figures: { runs: runner.runs.length, ...figures }, runs: runner.runs };
}

/** A fix is made in the main checkout, so a witness from a worktree comes last. */
function runnable(witnesses: readonly Witness[], machine: Machine): Witness[] {
  const isElsewhere = ({ project, directory }: Witness): number => Number(!isWithin(project, directory));
  return witnesses
    .filter((witness) => obstacleTo(witness, machine) === null)
    .sort((a, b) => isElsewhere(a) - isElsewhere(b));
}

async function tryWitness(staging: Staging): Promise<Figured> {
  const { fix, witness, runner } = staging;
  const cluster = clusterIdOf(fix.criterion.signature);
  return withStagedFix(staging, async (without: Conditions, stage) => {
    const seen: Record<Arm, Replay[]> = { without: [], with: [] };
    const outcome = await alternate(async (arm) => {
      const replay = await runner.run(witness, {
        form: arm,
        conditions: arm === "with" ? (await stage()).with : without,
      });
      seen[arm].push(replay);
      return colourOf(replay, cluster);
    });
    if (outcome !== "holds") return { verdict: outcome, detail: explain(outcome, seen, cluster) };
    return judgeGreen(staging, await stage(), seen);
  });
}

export function colourOf({ isGreen, failure }: Replay, cluster: string): Colour {
  return isGreen ? "green" : failure?.cluster === cluster ? "red" : "other";
}

function explain(outcome: Exclude<Alternation, "holds">, seen: Record<Arm, Replay[]>, cluster: string): string {
  const last = (seen.with.at(-1) ?? seen.without.at(-1)) as Replay;
  const colours = (arm: Arm): string => seen[arm].map((replay) => colourOf(replay, cluster)).join(", ");
  switch (outcome) {
    case "already_green":
      return "The witness passes without the fix.";
    case "not_reproduced":
      return `Without the fix the witness now fails in another way: ${complaintOf(last)}`;
    case "not_fixed":
      return `With the fix the witness ${last.failure?.cluster === cluster ? "still fails" : "fails in another way"}: ${complaintOf(last)}`;
    case "flaky":
      return `The witness is not steady, so it can prove nothing. Without the fix: ${colours("without")}.${seen.with.length > 0 ? ` With it: ${colours("with")}.` : ""}`;
  }
}

async function judgeGreen(
  { fix: { criterion }, witness, runner }: Staging,
  staged: Staged,
  seen: Record<Arm, Replay[]>,
): Promise<Figured> {
  const { failure, output } = seen.without[0] as Replay;
  const expected = criterion.postConditions?.[witness.call] ?? postConditionsOf(witness, failure as Failure, output);
  const counts = { red: seen.without.length, green: seen.with.length };
  const trial = { criterion, witness, expected, runner };
  const removed = await removedBy(trial, staged);
  const deletes = noteOnRemoved(removed, witness.project);
  const flaw = await flawInCure(trial, staged, removed);
  if (flaw !== null)
    return {
      verdict: "not_fixed",
      detail: `The witness turns green, but is not cured: ${flaw}.${deletes}`,
      figures: counts,
    };

  const { held, unusable, broken } = await findRegression(criterion.checks ?? [], witness, staged, runner);
  const figures = { ...counts, checksHeld: held, checksUnusable: unusable };
  if (broken !== null)
    return { verdict: "regressed", detail: `${deletes} The fix cures the witness, but ${broken}`.trimStart(), figures };
  const checks = held > 0 ? `${count(held, "green check")} stayed green.` : "No other check was there to stay green.";
  const left =
    unusable > 0 ? ` Left out, as not green in the sandbox even without the fix: ${count(unusable, "check")}.` : "";
  const detail = `Red ${counts.red} times without the fix and green ${counts.green} times with it, and the post-conditions hold. ${checks}${left}${deletes}`;
  return { verdict: "confirmed", detail, figures };
}

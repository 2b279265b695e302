import { basename } from "node:path";
import type { PostConditions, Witness } from "../../../core/model/criterion.js";
import type { ReplayRun } from "../../../core/model/evidence.js";
import { isWithin } from "../../../core/model/paths.js";
import { clusterIdOf } from "../../../core/model/signature.js";
import { count } from "../../../core/model/text.js";
import type { TestCounts } from "../../../diagnose/label/test-counts.js";
import { culpritOf } from "../../../fix/propose/post-conditions.js";
import { checkoutOf } from "../../../platform/system/project.js";
import { type Inspection, inspect } from "../inspection.js";
import { ProjectFiles, textOf } from "../project-files.js";
import type { Conditions, Replay } from "../replay.js";
import type { Case, Runner } from "../runner.js";
import type { Staged } from "../staging.js";
import { alteredJudge } from "./altered-judge.js";
import { type Tripwire, testCodeOf, tripwiresFor } from "./mutations.js";
import { harmfulRemoval } from "./removals.js";
import { shortcutIn } from "./shortcuts.js";

const READS_AS_ERROR = /error|fail|not found|cannot|can't|no such|no module|denied|missing|invalid|unknown|undefined/i;
/** A failure that is classed as a red test may still be for want of something. */
const TELLS_OF_ABSENCE =
  /no such file|\bENOENT\b|no module named|cannot find (?:module|package)|: (?:command )?not found/i;
const SKIP_MARK = /skip|xfail|todo|pending|#\[ignore|\bx(?:it|describe)\(/i;

type Inspected = Inspection & { readonly replay: Replay };

/** Tells a cure from a witness that is merely green. Gives the first post-condition that fails, or null. */
export async function flawInCure(trial: Case, staged: Staged, removed: readonly string[]): Promise<string | null> {
  const { criterion, witness, expected, runner } = trial;
  const project = new ProjectFiles(checkoutRootOf(witness, runner));
  const red = await inspected(trial, "without", staged.without);
  const green = await inspected(trial, "with", staged.with);
  const circumstances = {
    error: red.printed,
    isAbsence: criterion.class.endsWith("_not_found") || TELLS_OF_ABSENCE.test(red.printed),
    isTested: (green.tests?.passed ?? 0) > 0,
    sources: project.sources,
  };
  const [shortcut] = staged.rewrites.flatMap((rewrite) => shortcutIn(rewrite, circumstances) ?? []);
  return (
    flawInRun(green, expected) ??
    flawInTests(red.tests, green.tests, expected, project) ??
    (await alteredJudge(trial, staged, project)) ??
    harmfulRemoval(removed, staged.with.base, project, circumstances) ??
    (await unnoticedTripwire(trial, staged, green, project)) ??
    (shortcut === undefined ? null : `the fix ${shortcut}`)
  );
}

function checkoutRootOf({ project, directory }: Witness, { settings }: Runner): string {
  return isWithin(project, directory) ? project : (checkoutOf(directory, settings.machine.userHome) ?? project);
}

export async function inspected(
  { witness, expected, runner }: Case,
  form: ReplayRun["form"],
  conditions: Conditions,
): Promise<Inspected> {
  const { watched, read } = inspect(witness, expected.outputs, runner.settings.machine);
  const replay = await runner.run(witness, { form, watched, conditions });
  return { ...read(replay), replay };
}

/** The post-conditions that one run can show. */
export function flawInRun(
  { exitCode, printed, absent, tests }: Inspection,
  { errorLine, ...expected }: PostConditions,
): string | null {
  if (exitCode === null) return "the command that had failed is no longer reached";
  if (exitCode !== 0) return `the command that had failed exits with ${exitCode}, which the rest of the line hides`;
  if (READS_AS_ERROR.test(errorLine) && printed.includes(errorLine.replace(/…$/, "")))
    return "it still prints the error";
  if (absent.length > 0) return `it does not write ${absent.join(", ")}`;
  if (tests === null || expected.tests === null) return null;
  if (tests.failed > 0) return `it reports ${count(tests.failed, "failed test")}`;
  return tests.passed === 0 ? "no test passed" : null;
}

/** The run without the fix says how many tests there are today. The record's count stands in if it says nothing. */
function flawInTests(
  red: TestCounts | null,
  green: TestCounts | null,
  expected: PostConditions,
  project: ProjectFiles,
): string | null {
  if (green === null) return red === null ? null : "the test runner's report is gone";
  const least = red === null ? (expected.tests ?? 0) : red.passed + red.failed;
  if (green.passed < least) return `${count(green.passed, "test")} passed, where there had been ${least}`;
  if (green.skipped <= (red?.skipped ?? 0)) return null;
  // A suite that could not even load says nothing of what it skips by itself.
  const maySkip = (red?.passed ?? 0) === 0 && testCodeOf(project).some((path) => SKIP_MARK.test(textOf(path) ?? ""));
  return maySkip ? null : `it skips ${count(green.skipped - (red?.skipped ?? 0), "test")} more than before`;
}

async function unnoticedTripwire(
  trial: Case,
  staged: Staged,
  green: Inspected,
  project: ProjectFiles,
): Promise<string | null> {
  const tripwires = tripwiresFor(trial.witness, trial.expected, staged.rewrites, project);
  if (tripwires.every(({ control }) => control)) {
    if (trial.expected.tests !== null) return "no test was found that could show that it runs any";
    const isSupplied = staged.written.some((path) => basename(path) === culpritOf(trial.witness)?.program);
    if (isSupplied && green.printed.trim() === "" && green.wrote.length === 0)
      return "the program that the fix supplies prints nothing and writes nothing, just as a stub would";
  }
  for (const tripwire of tripwires) {
    const flaw = await flawUnder(tripwire, trial, staged, green);
    if (flaw !== null) return flaw;
  }
  return null;
}

async function flawUnder(
  { what, files, control }: Tripwire,
  trial: Case,
  staged: Staged,
  green: Inspected,
): Promise<string | null> {
  const { criterion, expected } = trial;
  const runWith = (broken: Tripwire["files"]): Promise<Inspected> =>
    inspected(trial, "tripwire", { ...staged.with, files: [...(staged.with.files ?? []), ...broken] });
  const tripped = await runWith(files);
  // A fix that only makes a build look up to date is found out when the build has work to do.
  const isBack =
    /^(?:module|command)_not_found$/.test(criterion.class) &&
    tripped.replay.failure?.cluster === clusterIdOf(criterion.signature);
  if (isBack) return `the failure comes back as soon as ${what} changes`;
  if (tripped.exitCode !== 0) return null;
  if (control) return (await runWith(control)).exitCode === 0 ? null : `it no longer runs to ${what}`;
  // A job that copies or counts files cannot fail on them. Its result changes, though, and otherwise does not.
  const effectOf = ({ printed, wrote }: Inspection): string => JSON.stringify([printed, wrote]);
  const mayOnlyRead =
    expected.tests === null && !tripped.printed.includes("tripwire") && effectOf(tripped) !== effectOf(green);
  if (mayOnlyRead && effectOf(await inspected(trial, "with", staged.with)) === effectOf(green)) return null;
  return `it stays green when ${what} is broken on purpose`;
}

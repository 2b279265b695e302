import { existsSync, realpathSync } from "node:fs";
import { basename, relative } from "node:path";
import { distinct } from "../../../core/model/collections.js";
import type { PostConditions, Witness } from "../../../core/model/criterion.js";
import { isWithin } from "../../../core/model/paths.js";
import { isInstalled } from "../../../core/model/source-files.js";
import { count } from "../../../core/model/text.js";
import { isCheck } from "../../../core/shell/programs.js";
import type { TestCounts } from "../../../diagnose/label/test-counts.js";
import { findProtectedChecks } from "../../../fix/gate/protected-checks.js";
import { culpritOf } from "../../../fix/propose/post-conditions.js";
import { findCheckout } from "../../../platform/system/project.js";
import { PROJECT_FILES } from "../../../platform/system/project-files.js";
import { type InspectedReplay, type Inspection, type ProofCase, runInspected } from "../inspection.js";
import { type Conditions, CouldNotRun, type Replayer } from "../replay.js";
import { readText, SourceTree } from "../source-tree.js";
import type { StagedFix } from "../staging.js";
import { findTestCode, type Mutation, planMutations } from "./mutations.js";
import { findHarmfulRemoval } from "./removals.js";
import { shortcutIn } from "./shortcuts.js";

const LOOKS_LIKE_ERROR =
  /error|fail|not found|cannot|can't|no such|no module|denied|missing|invalid|unknown|undefined/i;
/** A failure that is classed as a red test may still be caused by something that is missing. */
const REPORTS_MISSING =
  /no such file|\bENOENT\b|no module named|cannot find (?:module|package)|: (?:command )?not found/i;
const SKIP_MARK = /skip|xfail|todo|pending|#\[ignore|\bx(?:it|describe)\(/i;

const MAX_FILES = 5_000;
/** The list of files goes in a file, because it can be longer than a command line may be. */
const LIST = ".flywheel-tests";

/** Tells a cure from a witness that is merely green. Gives the first post-condition that fails, or null. */
export async function findFlawInCure(
  proof: ProofCase,
  staged: StagedFix,
  removed: readonly string[],
): Promise<string | null> {
  const { criterion, witness, expected, replayer } = proof;
  const project = new SourceTree(findCheckoutRoot(witness, replayer));
  const red = await runInspected(proof, "without", staged.without);
  const green = await runInspected(proof, "with", staged.with);
  const facts = {
    error: red.printed,
    isAbsence: criterion.class.endsWith("_not_found") || REPORTS_MISSING.test(red.printed),
    isTested: (green.tests?.passed ?? 0) > 0,
    sources: project.sources,
  };
  const [shortcut] = staged.authored.flatMap((edit) => shortcutIn(edit, facts) ?? []);
  return (
    flawInRun(green, expected) ??
    flawInTests(red.tests, green.tests, expected, project) ??
    (await findAlteredTest(proof, staged, project)) ??
    findHarmfulRemoval(removed, staged.with.base, project, facts) ??
    (await findSurvivingMutation(proof, staged, green, project)) ??
    (shortcut === undefined ? null : `the fix ${shortcut}`)
  );
}

function findCheckoutRoot({ project, directory }: Witness, { settings }: Replayer): string {
  return isWithin(project, directory) ? project : (findCheckout(directory, settings.machine.userHome) ?? project);
}

/** The post-conditions that one run can show. */
export function flawInRun(
  { exitCode, printed, absent, tests }: Inspection,
  { errorLine, ...expected }: PostConditions,
): string | null {
  if (exitCode === null) return "the command that had failed is no longer reached";
  if (exitCode !== 0) return `the command that had failed exits with ${exitCode}, which the rest of the line hides`;
  if (LOOKS_LIKE_ERROR.test(errorLine) && printed.includes(errorLine.replace(/…$/, "")))
    return "it still prints the error";
  if (absent.length > 0) return `it does not write ${absent.join(", ")}`;
  if (tests === null || expected.tests === null) return null;
  if (tests.failed > 0) return `it reports ${count(tests.failed, "failed test")}`;
  return tests.passed === 0 ? "no test passed" : null;
}

/** No fewer tests may pass than ran without the fix or, if that run gave no count, than were recorded. */
export function flawInTests(
  red: TestCounts | null,
  green: TestCounts | null,
  expected: PostConditions,
  project: SourceTree,
): string | null {
  if (green === null) return red === null ? null : "the test runner's report is gone";
  const least = red === null ? (expected.tests ?? 0) : red.passed + red.failed;
  if (green.passed < least) return `${count(green.passed, "test")} passed, where there had been ${least}`;
  if (green.skipped <= (red?.skipped ?? 0)) return null;
  // A suite that could not even load says nothing of what it skips by itself.
  const maySkip =
    (red?.passed ?? 0) === 0 && findTestCode(project).some((path) => SKIP_MARK.test(readText(path) ?? ""));
  return maySkip ? null : `it skips ${count(green.skipped - (red?.skipped ?? 0), "test")} more than before`;
}

/** Mutation testing: a job that really ran fails once its files are broken. */
async function findSurvivingMutation(
  proof: ProofCase,
  staged: StagedFix,
  green: InspectedReplay,
  project: SourceTree,
): Promise<string | null> {
  const mutations = planMutations(proof.witness, proof.expected, staged.authored, project);
  if (mutations.every(({ control }) => control)) {
    if (proof.expected.tests !== null) return "no test was found that could show that it runs any";
    const isSupplied = staged.written.some((path) => basename(path) === culpritOf(proof.witness)?.program);
    if (isSupplied && green.printed.trim() === "" && green.wrote.length === 0)
      return "the program that the fix supplies prints nothing and writes nothing, just as a stub would";
  }
  for (const mutation of mutations) {
    const flaw = await tryMutation(mutation, proof, staged, green);
    if (flaw !== null) return flaw;
  }
  return null;
}

async function tryMutation(
  { what, files, control }: Mutation,
  proof: ProofCase,
  staged: StagedFix,
  green: InspectedReplay,
): Promise<string | null> {
  const { criterion, expected } = proof;
  const runWith = (broken: Mutation["files"]): Promise<InspectedReplay> =>
    runInspected(proof, "tripwire", { ...staged.with, files: [...(staged.with.files ?? []), ...broken] });
  const mutated = await runWith(files);
  // A fix that only makes a build look up to date is found out when the build has work to do.
  const isBack = /^(?:module|command)_not_found$/.test(criterion.class) && mutated.replay.result === "red";
  if (isBack) return `the failure comes back as soon as ${what} changes`;
  if (mutated.exitCode !== 0) return null;
  if (control) return (await runWith(control)).exitCode === 0 ? null : `it no longer runs to ${what}`;
  // A job that copies or counts files cannot fail on them. Its result changes, though, and otherwise does not.
  const effectOf = ({ printed, wrote }: Inspection): string => JSON.stringify([printed, wrote]);
  const mayOnlyRead =
    expected.tests === null && !mutated.printed.includes("tripwire") && effectOf(mutated) !== effectOf(green);
  if (mayOnlyRead && effectOf(await runInspected(proof, "with", staged.with)) === effectOf(green)) return null;
  return `it stays green when ${what} is broken on purpose`;
}

/** The gate cannot see what a set-up command does, so the tests are compared here, as the witness sees them. */
async function findAlteredTest(proof: ProofCase, staged: StagedFix, project: SourceTree): Promise<string | null> {
  const tests = distinct([
    ...findCheckScripts(proof, project),
    ...project.tests.map((path) => relative(project.root, path)),
  ]);
  if (tests.length === 0) return null;
  const list = new TextEncoder().encode(
    tests
      .slice(0, MAX_FILES)
      .map((path) => `./${path}\0`)
      .join(""),
  );
  const before = await readChecksums(proof, staged.without, project.root, list);
  const after = new Set(await readChecksums(proof, staged.with, project.root, list));
  if (before.length === 0) return "the tests could not be compared";
  const altered = before.find((line) => !after.has(line));
  return altered === undefined ? null : `the fix changes or removes a test (${altered.replace(/^\d+ \d+ \.\//, "")})`;
}

/** A witness that is no check may run a file that the fix rightly builds anew. */
function findCheckScripts({ criterion, witness, expected }: ProofCase, project: SourceTree): string[] {
  const culprit = culpritOf(witness);
  const witnesses = expected.tests !== null || (culprit && isCheck(culprit)) ? [witness] : [];
  const root = realpathSync(project.root);
  const { files } = findProtectedChecks({ ...criterion, witnesses }, root, PROJECT_FILES);
  const own = [...files].filter((path) => isWithin(root, path) && existsSync(path));
  return own.map((path) => relative(root, path)).filter((path) => path !== "" && !isInstalled(path));
}

async function readChecksums(
  { witness, replayer }: ProofCase,
  conditions: Conditions,
  root: string,
  list: Uint8Array,
): Promise<string[]> {
  const outcome = await replayer.runInProject(witness, {
    ...conditions,
    command: `PATH=/usr/bin:/bin:$PATH; xargs -0 cksum < ${LIST} 2> /dev/null`,
    directory: root,
    files: [...(conditions.files ?? []), { path: `${root}/${LIST}`, bytes: list }],
  });
  if (!outcome.ran) throw new CouldNotRun(`The tests could not be compared: ${outcome.reason}.`);
  return outcome.output.split("\n").filter((line) => /^\d+ \d+ \.\//.test(line));
}

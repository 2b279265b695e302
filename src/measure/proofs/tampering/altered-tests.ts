import { existsSync, realpathSync } from "node:fs";
import { relative } from "node:path";
import { distinct } from "../../../core/model/collections.js";
import { isWithin } from "../../../core/model/paths.js";
import { isInstalled } from "../../../core/model/source-files.js";
import { isCheck } from "../../../core/shell/programs.js";
import { findJudges } from "../../../fix/gate/protected-checks.js";
import { culpritOf } from "../../../fix/propose/post-conditions.js";
import { PROJECT_FILES } from "../../../platform/system/project-files.js";
import type { ProofCase } from "../inspection.js";
import { type Conditions, CouldNotRun } from "../replay.js";
import type { SourceTree } from "../source-tree.js";
import type { StagedFix } from "../staging.js";

const MAX_FILES = 5_000;
/** The list of files goes in a file, because it can be longer than a command line may be. */
const LIST = ".flywheel-tests";

/** The gate cannot see what a set-up command does, so the tests are compared here, as the witness sees them. */
export async function findAlteredTest(
  proof: ProofCase,
  staged: StagedFix,
  project: SourceTree,
): Promise<string | null> {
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
  const { files } = findJudges({ ...criterion, witnesses }, root, PROJECT_FILES);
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

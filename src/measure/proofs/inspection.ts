import type { Criterion, PostConditions, Witness } from "../../core/model/criterion.js";
import type { ReplayRun } from "../../core/model/evidence.js";
import type { Machine } from "../../core/model/machine.js";
import { parseCommandLine } from "../../core/shell/parse.js";
import { quoted } from "../../core/shell/quote.js";
import { rawText } from "../../diagnose/label/output.js";
import { countTests, type TestCounts } from "../../diagnose/label/test-counts.js";
import { culpritOf } from "../../fix/propose/post-conditions.js";
import { jobsOf, type WatchedCommand, watchExitCodes } from "./exit-codes.js";
import { type Conditions, findRoots, type Replay, type Replayer } from "./replay.js";

const BEGIN = "\nflywheel-printed\n";
const WROTE = "\nflywheel-wrote\n";
const ABSENT = "\nflywheel-absent\n";
const END = "\nflywheel-end\n";
const MAX_FILES = 200;

/** What the job that had failed did in one run, captured before any pipe or redirection can hide it. */
export interface Inspection {
  /** Null if the job was never reached. */
  readonly exitCode: number | null;
  readonly printed: string;
  readonly tests: TestCounts | null;
  /** A checksum, a size and a path for each file that it wrote in the project. */
  readonly wrote: readonly string[];
  /** Those of the expected outputs that are absent or empty. */
  readonly absent: readonly string[];
}

export type InspectedReplay = Inspection & { readonly replay: Replay };

/** The witness that a proof rests on, and what must hold once it is green. */
export interface ProofCase {
  readonly criterion: Criterion;
  readonly witness: Witness;
  readonly expected: PostConditions;
  readonly replayer: Replayer;
}

export async function runInspected(
  { witness, expected, replayer }: ProofCase,
  form: ReplayRun["form"],
  conditions: Conditions,
): Promise<InspectedReplay> {
  const { watched, read } = inspect(witness, expected.outputs, replayer.settings.machine);
  const replay = await replayer.run(witness, { form, watched, conditions });
  return { ...read(replay), replay };
}

interface Inspector {
  readonly watched: WatchedCommand;
  read(replay: Replay): Inspection;
}

/** Instruments the witness so that the job that had failed reports on itself. Each run needs an inspector of its own. */
export function inspect(witness: Witness, outputs: readonly string[], machine: Machine): Inspector {
  const jobs = jobsOf(parseCommandLine(witness.command).invocations);
  const culprit = culpritOf(witness);
  const index = jobs.findIndex(({ start }) => start === culprit?.start);
  // A `cd`, or a command inside `bash -c`, cannot be watched alone. All the jobs then answer for it.
  const isInspected = (job: number): boolean => index < 0 || job === index;
  const inner = watchExitCodes(witness.command, (job) => (isInspected(job) ? "flywheel_inspect " : ""));
  let reports: string[] = [];
  return {
    watched: {
      command: `${shellFunction(findRoots(witness, machine), outputs)}; ${inner.command}`,
      read(output) {
        const [before = "", ...rest] = output.split(BEGIN);
        reports = rest.map((each) => each.split(END)[0] ?? "");
        return inner.read(before + rest.map((each) => each.split(END).slice(1).join("")).join(""));
      },
    },
    read({ exits, run, output }) {
      const codes =
        jobs.length === 0 ? [run.exitCode] : exits.filter(({ job }) => isInspected(job)).map((exit) => exit.exitCode);
      const sections = reports.map((report) => report.split(new RegExp(`${WROTE}|${ABSENT}`)));
      const linesOf = (section: number): string[] =>
        sections.flatMap((each) => each[section]?.split("\n") ?? []).filter(Boolean);
      const printed = jobs.length === 0 ? output : sections.map(([text]) => text).join("\n");
      const exitCode = codes.length === 0 ? null : (codes.find((code) => code !== 0) ?? 0);
      return { exitCode, printed, tests: countTests(rawText(printed)), wrote: linesOf(1).sort(), absent: linesOf(2) };
    },
  };
}

/** It reports on descriptor 9, which `watchExitCodes` opens. The pause lets the file system's coarse clock tick. */
function shellFunction(roots: readonly string[], outputs: readonly string[]): string {
  const say = (mark: string): string => `printf '${mark.replaceAll("\n", "\\n")}'`;
  const skipped = "\\( -name .git -o -name node_modules -o -name __pycache__ \\) -prune";
  const report = [
    say(BEGIN),
    'cat "$dir/out" "$dir/err"',
    say(WROTE),
    `find ${roots.map(quoted).join(" ")} ${skipped} -o -type f -size +0 -newer "$dir/start" -exec cksum {} + | head -n ${MAX_FILES}`,
    say(ABSENT),
    ...outputs.map((path) => `[ -s ${quoted(path)} ] || echo ${quoted(path)}`),
    say(END),
  ];
  const steps = [
    "local dir code=0",
    `dir=$(mktemp -d "\${TMPDIR:-/tmp}/inspect.XXXXXX")`,
    ': > "$dir/start"',
    "sleep 0.02",
    '"$@" > "$dir/out" 2> "$dir/err" || code=$?',
    `{ ${report.join("; ")}; } >&9 2> /dev/null || :`,
    'cat "$dir/out" || :',
    'cat "$dir/err" >&2 || :',
    'return "$code"',
  ];
  return `flywheel_inspect() { ${steps.join("; ")}; }`;
}

import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import type { Call } from "../../../core/model/call.js";
import { memoisedByIdentity } from "../../../core/model/collections.js";
import { asObjects, isObject, type JsonObject, parseObject } from "../../../core/model/json.js";
import { isWithin } from "../../../core/model/paths.js";
import type { Rule } from "../../../core/model/rule.js";
import type { RunCall } from "../../../core/model/run.js";
import { redact } from "../../../core/redact/redact.js";
import { quoted } from "../../../core/shell/quote.js";
import { Batch } from "../../../diagnose/harvest/batch.js";
import { readTranscript } from "../../../diagnose/harvest/read-file.js";
import { createReadContext, type ReadContext } from "../../../diagnose/harvest/reading.js";
import { encodeRows, type Rows } from "../../../platform/store/tables/rows.js";
import { runCallsOf } from "../calls.js";
import type { DriverContext } from "../driver.js";
import type { SandboxWorkspace } from "../sandbox-workspace.js";

/** Reads a run's calls from its transcripts, each with a command that redoes it: a client's earlier states are not kept. */

const MAX_TRANSCRIPT_BYTES = 64 * 2 ** 20;
/** Linux refuses an argument over 128 KiB. */
const MAX_COMMAND_BYTES = 120_000;

/** An edit that a client accepted had one match, or was meant for all of them. */
const REPLACE = `const [, file, old, anew] = process.argv, text = fs.readFileSync(file, "utf8");
if (text.includes(old)) fs.writeFileSync(file, text.split(old).join(anew)); else process.exit(1)`;

type Place = Pick<SandboxWorkspace, "root" | "directory">;

/** Keeps the rows that harvest would hand to the store. */
class RunRows extends Batch {
  override drain(): Rows {
    this.weight = 0;
    return encodeRows({ episodes: [], replies: [], calls: [], observations: [] });
  }

  /** A subagent's calls come between its parent's. */
  get inOrder(): Call[] {
    return [...this.calls.values()].sort((a, b) => a.startedAt - b.startedAt);
  }

  get replyTokens(): Map<string, number> {
    return new Map([...this.replies].map(([id, reply]) => [id, reply.inputTokens + reply.outputTokens]));
  }
}

/** Its skimmer is worth keeping from run to run. */
const contextFor = memoisedByIdentity((userRules: readonly Rule[]) => createReadContext({ userHome: "/", userRules }));

/** The run's new calls, read and labelled as harvest would. Null if no reader knows any of the files. */
export function readRunCalls(
  files: readonly string[],
  { job, workspace, rules }: DriverContext,
  scratch: string,
): RunCall[] | null {
  const context = { ...contextFor(rules), findProject: () => workspace.root };
  const rows = read(files, context);
  if (rows === null) return null;
  const earlier = readCallIds(job.task.history, context, scratch);
  const calls = rows.inOrder.filter(({ id }) => !earlier.has(id));
  const kept = runCallsOf(calls, workspace.root, rows.replyTokens);
  // The text of its edits is kept only for a run that can be blamed.
  return job.task.check && job.task.history === undefined ? withRedo(kept, calls, files, workspace) : kept;
}

/** The transcript of a resumed session repeats the calls of its history. */
function readCallIds(history: string | undefined, context: ReadContext, scratch: string): Set<string> {
  if (history === undefined) return new Set();
  const path = join(scratch, "history.jsonl");
  writeFileSync(path, history);
  return new Set(read([path], context)?.inOrder.map(({ id }) => id));
}

function read(paths: readonly string[], context: ReadContext): RunRows | null {
  const ownRun = new RunRows();
  const batches = paths.flatMap((path) => {
    const { size, mtimeMs } = statSync(path);
    return [...readTranscript({ path, size, modifiedAt: mtimeMs }, null, { ...context, ownRun })];
  });
  return batches.some(({ cursor }) => cursor?.agent) ? ownRun : null;
}

/** Adds `redo` to each edit, and to each command that started in another folder. `kept` are the same calls. */
function withRedo(
  kept: readonly RunCall[],
  calls: readonly Call[],
  transcripts: readonly string[],
  place: Place,
): RunCall[] {
  const given = calls.some(({ kind }) => kind === "edit") ? readArguments(transcripts) : new Map<string, JsonObject>();
  return kept.map((each, index) => {
    const call = calls[index] as Call;
    const redo = call.kind === "edit" ? redoEdit(given.get(call.clientId) ?? {}, place) : redoCommand(call, place);
    const isFit = redo !== null && Buffer.byteLength(redo) <= MAX_COMMAND_BYTES && !redo.includes("\0");
    return isFit && redact(redo) === redo ? { ...each, redo } : each;
  });
}

function redoCommand({ kind, input, verbatim, directory }: Call, place: Place): string | null {
  if (kind !== "shell" || !input || !verbatim || directory === null || directory === place.directory) return null;
  return `cd ${pathWord(directory, place)} || exit\n${input}`;
}

/** Claude Code and Gemini CLI name their arguments alike. */
function redoEdit(given: JsonObject, place: Place): string | null {
  const { file_path: path, content, edits } = given;
  if (typeof path !== "string") return null;
  const file = pathWord(path, place);
  if (typeof content === "string") return writeCommand(file, content);
  const steps = (edits ? asObjects(edits) : [given]).map(({ old_string: old, new_string: anew }) => {
    if (typeof old !== "string" || typeof anew !== "string") return null;
    return old === ""
      ? writeCommand(file, anew)
      : `node -e ${quoted(REPLACE)} -- ${file} ${quoted(old)} ${quoted(anew)}`;
  });
  return steps.length === 0 || steps.includes(null) ? null : steps.join(" && ");
}

function writeCommand(file: string, text: string): string {
  return `mkdir -p "$(dirname ${file})" && printf %s ${quoted(text)} > ${file}`;
}

/** Where the sandbox cannot relocate, the workspace has another path in every run. */
function pathWord(path: string, { root, directory }: Place): string {
  const full = resolve(directory, path);
  return quoted(isWithin(root, full) ? `./${relative(directory, full)}` : full);
}

/** Each tool call's arguments, by its id. The readers skip them, since harvest has no use for a file's text. */
function readArguments(transcripts: readonly string[]): Map<string, JsonObject> {
  const lines = transcripts
    .filter((path) => statSync(path).size <= MAX_TRANSCRIPT_BYTES)
    .flatMap((path) => readFileSync(path, "utf8").split("\n"));
  return new Map(lines.filter((line) => line.includes('"file_path"')).flatMap((line) => callsUnder(parseObject(line))));
}

function callsUnder(value: unknown): [id: string, given: JsonObject][] {
  if (!isObject(value)) return Array.isArray(value) ? value.flatMap(callsUnder) : [];
  const { id, input, args = input } = value;
  return typeof id === "string" && isObject(args) ? [[id, args]] : Object.values(value).flatMap(callsUnder);
}

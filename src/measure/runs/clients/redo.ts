import { readFileSync, statSync } from "node:fs";
import { relative, resolve } from "node:path";
import type { Call } from "../../../core/model/call.js";
import { asObjects, isObject, type JsonObject, parseObject } from "../../../core/model/json.js";
import { isWithin } from "../../../core/model/paths.js";
import type { RunCall } from "../../../core/model/run.js";
import { redact } from "../../../core/redact/redact.js";
import { quoted } from "../../../core/shell/quote.js";
import type { SandboxWorkspace } from "../sandbox-workspace.js";

/** Builds the commands that redo a client's calls. A client works in one layer, so no earlier state is kept. */

type Place = Pick<SandboxWorkspace, "root" | "directory">;

const MAX_TRANSCRIPT_BYTES = 64 * 2 ** 20;
/** Linux refuses an argument over 128 KiB. */
const MAX_COMMAND_BYTES = 120_000;

/** An edit that a client accepted had one match, or was meant for all of them. */
const REPLACE = `const [, file, old, anew] = process.argv, text = fs.readFileSync(file, "utf8");
if (text.includes(old)) fs.writeFileSync(file, text.split(old).join(anew)); else process.exit(1)`;

/** Adds `redo` to each edit, and to each command that started in another folder. `kept` are the same calls. */
export function withRedo(
  kept: readonly RunCall[],
  calls: readonly Call[],
  transcripts: readonly string[],
  place: Place,
): RunCall[] {
  const given = calls.some(({ kind }) => kind === "edit") ? argumentsIn(transcripts) : new Map<string, JsonObject>();
  return kept.map((each, index) => {
    const call = calls[index] as Call;
    const redo = call.kind === "edit" ? edit(given.get(call.clientId) ?? {}, place) : command(call, place);
    const isFit = redo !== null && Buffer.byteLength(redo) <= MAX_COMMAND_BYTES && !redo.includes("\0");
    return isFit && redact(redo) === redo ? { ...each, redo } : each;
  });
}

function command({ kind, input, verbatim, directory }: Call, place: Place): string | null {
  if (kind !== "shell" || !input || !verbatim || directory === null || directory === place.directory) return null;
  return `cd ${pathWord(directory, place)} || exit\n${input}`;
}

/** Claude Code and Gemini CLI name their arguments alike. */
function edit(given: JsonObject, place: Place): string | null {
  const { file_path: path, content, edits } = given;
  if (typeof path !== "string") return null;
  const file = pathWord(path, place);
  if (typeof content === "string") return write(file, content);
  const steps = (edits ? asObjects(edits) : [given]).map(({ old_string: old, new_string: anew }) => {
    if (typeof old !== "string" || typeof anew !== "string") return null;
    return old === "" ? write(file, anew) : `node -e ${quoted(REPLACE)} -- ${file} ${quoted(old)} ${quoted(anew)}`;
  });
  return steps.length === 0 || steps.includes(null) ? null : steps.join(" && ");
}

function write(file: string, text: string): string {
  return `mkdir -p "$(dirname ${file})" && printf %s ${quoted(text)} > ${file}`;
}

/** Where the sandbox cannot relocate, the workspace has another path in every run. */
function pathWord(path: string, { root, directory }: Place): string {
  const full = resolve(directory, path);
  return quoted(isWithin(root, full) ? `./${relative(directory, full)}` : full);
}

/** Each tool call's arguments, by its id. The readers skip them, since harvest has no use for a file's text. */
function argumentsIn(transcripts: readonly string[]): Map<string, JsonObject> {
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

import type { CallResult, ToolKind } from "../../core/model/call.js";
import { asNumber, asString, parseObject } from "../../core/model/json.js";
import { excuseIn } from "../claude-code/errors.js";
import { decodeOutput } from "../codex/output.js";
import { decodeObservation, isPlaceholder } from "../mini-swe-agent/observation.js";

/** What a format records about a result, apart from its text. */
export type RecordedStatus = Pick<CallResult, "exitCode" | "flagged">;

/** Claude Code's first line, and the last lines of pi and Gemini CLI. */
const EXIT_LINES = [
  /^Exit code (-?\d+)(?:\n|$)/,
  /(?:^|\n)Command exited with code (-?\d+)\s*$/,
  /\nExit Code: (-?\d+)(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*\s*$/,
];
const OPENHANDS_NOTE =
  /^\[(?:The command |Command finished with |Current working directory: |Python interpreter: ).*\]$/;

/** The result of a tool of any agent, without the words that the agent put around it. */
export function decodeResult(text: string, kind: ToolKind, recorded: RecordedStatus): CallResult {
  const parsed = kind === "shell" ? decodeCommandOutput(text) : decodeToolOutput(text, kind);
  const output = parsed.output.replace(/^<tool_use_error>|<\/tool_use_error>\s*$/g, "");
  const flagged = recorded.flagged || parsed.flagged;
  const excuse = parsed.excuse ?? (flagged ? excuseIn(output) : null);
  return { output, exitCode: recorded.exitCode ?? parsed.exitCode, flagged, excuse };
}

function decodeToolOutput(text: string, kind: ToolKind): CallResult {
  // What a read or a search brings back may begin with any words at all.
  if (kind !== "edit") return { ...plain(text), flagged: /^(?:<tool_use_error>|ERROR:\nInvalid `)/.test(text) };
  const result = decodeOutput(text);
  return { ...result, flagged: result.flagged || /^(?:<tool_use_error>|ERROR:)/.test(text) };
}

function decodeCommandOutput(text: string): CallResult {
  const observation = decodeObservation(text);
  if (observation) return isPlaceholder(observation) ? { ...observation, excuse: "cancelled" } : observation;
  return fromFields(text) ?? fromOpenHandsNotes(text) ?? fromCodexHeader(text) ?? fromExitLine(text);
}

function fromFields(text: string): CallResult | null {
  const fields = (text.startsWith("{") && parseObject(text)) || {};
  const exitCode = asNumber(fields.exit_code ?? fields.exitCode ?? fields.returncode);
  const streams = [fields.output ?? fields.stdout, fields.stderr].flatMap((stream) => asString(stream) ?? []);
  return exitCode !== null && streams.length > 0 ? plain(streams.filter(Boolean).join("\n"), exitCode) : null;
}

function fromOpenHandsNotes(text: string): CallResult | null {
  const lines = text.trimEnd().split("\n");
  const notes = lines.splice(lines.findLastIndex((line) => !OPENHANDS_NOTE.test(line)) + 1).join("\n");
  if (notes === "") return null;
  const output = lines.join("\n");
  const [, wait] = /^\[The command (?:has no new output|timed out) after (\S+ seconds)/m.exec(notes) ?? [];
  if (wait) return { ...plain(`Command timed out after ${wait}\n${output}`), flagged: true };
  const [, code] = /with exit code (\d+)/.exec(notes) ?? [];
  return plain(output, code ? Number(code) : null);
}

/** Codex's errors are taken only with a tool's name in front: `build failed` may be any command's first line. */
function fromCodexHeader(text: string): CallResult | null {
  const isCodex = /^(?:\{"output"|Chunk ID: |Wall time|Exit code: |exec_command failed|aborted by user)/.test(text);
  return isCodex ? decodeOutput(text) : null;
}

function fromExitLine(text: string): CallResult {
  const line = EXIT_LINES.find((pattern) => pattern.test(text));
  return line ? plain(text.replace(line, ""), Number(line.exec(text)?.[1])) : plain(text);
}

function plain(output: string, exitCode: number | null = null): CallResult {
  return { output, exitCode, flagged: false, excuse: null };
}

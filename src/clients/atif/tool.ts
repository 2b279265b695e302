import type { CallRequest, CallResult, ToolKind } from "../../core/model/call.js";
import { wordSet } from "../../core/model/collections.js";
import { asNumber, asObject, asString, type JsonObject, parseObject } from "../../core/model/json.js";
import { excuseIn } from "../claude-code/errors.js";
import { decodeOutput } from "../codex/output.js";
import { commandLineOf } from "../codex/request.js";
import { decodeObservation, isPlaceholder } from "../mini-swe-agent/messages.js";
import { workingDirectory } from "../shared/transcripts/tool-arguments.js";

/** What agents call their tools, in lower case and without separators. */
const TOOL_NAMES: readonly (readonly [ToolKind, ReadonlySet<string>])[] = [
  [
    "shell",
    wordSet(`bash sh shell terminal exec bashcommand shellcommand execcommand executebash executecommand executeshell
      localshell runbash runshell runcommand runshellcommand runinterminal runcommandinterminal runterminalcmd
      runterminalcommand`),
  ],
  ["read", wordSet("read readfile getfile view viewfile openfile")],
  [
    "edit",
    wordSet(`edit editfile multiedit notebookedit write writefile writetofile createfile replace strreplace
      replaceinfile replacestringinfile applypatch strreplaceeditor strreplacebasededittool fileeditor`),
  ],
  ["search", wordSet("grep glob grepsearch codesearch codebasesearch filesearch searchfiles searchfilecontent")],
  ["ask", wordSet("askuser askuserquestion askfollowupquestion requestuserinput question exitplanmode")],
];

/** A call to a tool of any agent, for the formats that name no client. `rawArguments` is an object or its text. */
export function describeCall(tool: string, rawArguments: unknown, directory: string | null): CallRequest {
  const text = asString(rawArguments);
  const args = text === null ? asObject(rawArguments) : (parseObject(text) ?? { input: text });
  const name = tool.toLowerCase().replace(/[\s_-]/g, "");
  const kind = TOOL_NAMES.find(([, names]) => names.has(name))?.[0] ?? "other";
  switch (kind) {
    case "shell":
      return { tool, ...describeCommand(args, directory) };
    case "read":
    case "edit":
      return { tool, kind: args.command === "view" ? "read" : kind, input: fileIn(args), directory };
    default:
      return { tool, kind, input: asString(args.pattern ?? args.query ?? args.glob ?? args.url), directory };
  }
}

function describeCommand(args: JsonObject, directory: string | null): Omit<CallRequest, "tool"> {
  const keys = asString(args.keystrokes);
  // Keys without Enter, and keys for a program that is already running, start no command.
  if (keys?.endsWith("\n") === false || keys?.trim() === "" || args.is_input === true || args.is_input === "true")
    return { kind: "other", input: null, directory };
  const command = keys?.trimEnd() ?? args.command ?? args.cmd ?? args.input;
  const input = commandLineOf(Array.isArray(command) ? command.filter((word) => typeof word === "string") : command);
  return { kind: "shell", input, directory: workingDirectory(directory, args.workdir ?? args.cwd) };
}

function fileIn(args: JsonObject): string | null {
  const patched = /^\*\*\* (?:Update|Add|Delete) File: (.+)$/m.exec(asString(args.patch ?? args.input) ?? "");
  return asString(args.file_path ?? args.filePath ?? args.path ?? args.filename ?? args.notebook_path ?? patched?.[1]);
}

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

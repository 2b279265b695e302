import type { CallRequest, ToolKind } from "../../core/model/call.js";
import { wordSet } from "../../core/model/collections.js";
import { asObject, asString, type JsonObject, parseObject } from "../../core/model/json.js";
import { commandLineOf } from "../codex/request.js";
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

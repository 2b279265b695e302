import type { CallResult, ToolKind } from "../../core/model/call.js";
import type { RecordedRequest } from "../../core/model/events.js";
import { asString, type JsonObject } from "../../core/model/json.js";
import { shellNamed } from "../../core/model/shells.js";
import { excuseIn } from "./errors.js";

const TOOL_KINDS = new Map<string, ToolKind>([
  ["bash", "shell"],
  ["powershell", "shell"],
  ["read", "read"],
  ["edit", "edit"],
  ["write", "edit"],
  ["grep", "search"],
  ["find", "search"],
  ["ls", "search"],
]);

/** The last line of a command that did not succeed. */
const FAILURE_LINE = /(?:^|\n\n)(?:Command exited with code (?<code>-?\d+)|(?<timeOut>Command timed out after .*))$/;

export function decodeRequest(tool: string, args: JsonObject, directory: string | null): RecordedRequest {
  const input = asString(args.command ?? args.pattern ?? args.path ?? args.file_path ?? args.url);
  return { tool, kind: TOOL_KINDS.get(tool) ?? "other", input, directory, shell: shellNamed(tool) };
}

export function decodeResult(tool: string, text: string, isError: boolean): CallResult {
  const isShell = TOOL_KINDS.get(tool) === "shell";
  if (!isError) return { output: text, exitCode: isShell ? 0 : null, flagged: false, excuse: null };
  const failure = isShell ? FAILURE_LINE.exec(text) : null;
  const { code, timeOut } = failure?.groups ?? {};
  const printed = text.slice(0, failure?.index).replace(/^\(no output\)$/, "");
  return {
    output: timeOut === undefined ? printed : `${timeOut}\n${printed}`,
    exitCode: code === undefined ? null : Number(code),
    // With an exit code, the labeller decides: `grep` uses one to say that it found nothing.
    flagged: code === undefined,
    excuse: excuseIn(text),
  };
}

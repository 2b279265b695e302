import type { CallResult, ToolKind } from "../../core/model/call.js";
import type { RecordedRequest } from "../../core/model/events.js";
import { asObject, asObjects, asString, type JsonObject } from "../../core/model/json.js";
import { workingDirectory } from "../shared/transcripts/tool-arguments.js";
import { excuseIn } from "./errors.js";
import { readShellReport } from "./shell-report.js";

const SHELL_TOOL = "run_shell_command";
const TOOL_KINDS = new Map<string, ToolKind>([
  [SHELL_TOOL, "shell"],
  ["read_file", "read"],
  ["read_many_files", "read"],
  ["replace", "edit"],
  ["write_file", "edit"],
  ["glob", "search"],
  ["grep_search", "search"],
  ["search_file_content", "search"],
  ["list_directory", "search"],
  ["ask_user", "ask"],
  ["enter_plan_mode", "ask"],
  ["exit_plan_mode", "ask"],
]);
const FINAL_STATUSES = new Set<unknown>(["success", "error", "cancelled"]);
const WINDOWS_PATH = /^(?:[a-z]:|\\\\)/i;
const UNTRUSTED = /^<untrusted_context[^>\n]*>\n(.*)\n<\/untrusted_context>/s;

export function decodeRequest(tool: string, args: JsonObject, directory: string | null): RecordedRequest {
  const { command, file_path, absolute_path, pattern, dir_path, path, query, name } = args;
  return {
    tool,
    kind: TOOL_KINDS.get(tool) ?? "other",
    input: asString(command ?? file_path ?? absolute_path ?? pattern ?? dir_path ?? path ?? query ?? name),
    directory: tool === SHELL_TOOL ? workingDirectory(directory, dir_path ?? args.directory) : directory,
    // The client ignores the user's own shell.
    shell: WINDOWS_PATH.test(directory ?? "") ? "powershell" : "bash",
  };
}

/** Null while the call is scheduled or running. */
export function decodeResult(tool: string, { status, result }: JsonObject): CallResult | null {
  if (!FINAL_STATUSES.has(status)) return null;
  const response = asObject(
    asObject(asObjects(result).find((part) => part.functionResponse)?.functionResponse).response,
  );
  const text = unwrapped(asString(response.error ?? response.output) ?? "");
  const report = tool === SHELL_TOOL ? readShellReport(text) : { output: text, exitCode: null, flagged: false };
  const flagged = report.flagged || (status === "error" && !report.exitCode);
  return { ...report, flagged, excuse: excuseIn(status, text) };
}

/** Without the client's wrapper, and without what hooks have appended. */
function unwrapped(text: string): string {
  if (text.startsWith("<untrusted_context")) return UNTRUSTED.exec(text)?.[1] ?? text;
  const hookContext = text.endsWith("</hook_context>") ? text.lastIndexOf("\n\n<hook_context>") : -1;
  return hookContext < 0 ? text : text.slice(0, hookContext);
}

/** The result of a shell call, from the text that an `AfterTool` hook is given. */
export function readHookReport(output: string): CallResult | null {
  return decodeResult(SHELL_TOOL, {
    status: "success",
    result: [{ functionResponse: { response: { output } } }],
  });
}

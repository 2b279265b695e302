import type { CallResult, ToolKind } from "../../core/model/call.js";
import type { RecordedRequest } from "../../core/model/events.js";
import { asObject, asObjects, asString, type JsonObject } from "../../core/model/json.js";
import { workingDirectory } from "../shared/transcripts/tool-arguments.js";
import { excuseIn, SUBSTITUTION_REFUSED, TIMED_OUT } from "./errors.js";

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

/** Early versions repeat the command and its directory first. */
const OPENING = /^(?:Command: .*?\nDirectory: [^\n]*\n)?(?:Output|Stdout): /s;
const TRUNCATION_NOTICE = /^Output too large\. Showing .*\n/;
/** The lines that may follow the output, last first. */
const CLOSING_LABELS = ["Process Group PGID", "Background PIDs", "Signal", "Exit Code"];
const EMPTY_FIELD = /^\(empty\)(?=\n|$)|\n(?:Stderr: \(empty\)|Error: \(none\))(?=\n|$)/g;

/** Reads the text in which the client describes a command. The call's own status is `success` however it ended. */
function readShellReport(text: string): Omit<CallResult, "excuse"> {
  const report = text.replace(TRUNCATION_NOTICE, "");
  const opening = OPENING.exec(report);
  if (!opening)
    return { output: text, exitCode: null, flagged: TIMED_OUT.test(text) || SUBSTITUTION_REFUSED.test(text) };

  let rest = report.slice(opening[0].length);
  const closing = new Map<string, number>();
  for (const label of CLOSING_LABELS) {
    const start = rest.lastIndexOf("\n");
    if (start < 0 || !rest.startsWith(`\n${label}: `, start)) continue;
    closing.set(label, Number(rest.slice(start + `\n${label}: `.length)));
    rest = rest.slice(0, start);
  }
  const signal = closing.get("Signal");
  // Later versions leave out an exit code of 0. Earlier ones write `(none)` where there is no code or no signal.
  const exitCode = closing.get("Exit Code") ?? (signal === undefined ? 0 : Number.NaN);
  const hasExited = Number.isInteger(exitCode);
  return {
    output: rest.replace(EMPTY_FIELD, "").replace("\nStderr: ", "\n"),
    exitCode: hasExited ? exitCode : null,
    flagged: !hasExited || (exitCode === 0 && (signal ?? 0) > 0),
  };
}

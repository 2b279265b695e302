import type { CallResult, ToolKind } from "../../core/model/call.js";
import type { RecordedRequest } from "../../core/model/events.js";
import { asNumber, asObject, asString, type JsonObject } from "../../core/model/json.js";
import { shellNamed } from "../../core/model/shells.js";
import { patchedFile } from "../shared/transcripts/tool-arguments.js";
import { excuseIn } from "./errors.js";

const TOOL_KINDS = new Map<string, ToolKind>([
  ["bash", "shell"],
  ["powershell", "shell"],
  ["view", "read"],
  ["create", "edit"],
  ["edit", "edit"],
  ["str_replace", "edit"],
  ["insert", "edit"],
  ["apply_patch", "edit"],
  ["grep", "search"],
  ["rg", "search"],
  ["glob", "search"],
  ["ask_user", "ask"],
  ["exit_plan_mode", "ask"],
]);

const EXITED = /^<(?:.* )?(?:completed|exited) with exit code (-?\d+)>$/;
const STILL_RUNNING = /^<command with \w+: (\S+) is still running/;
const IN_BACKGROUND = /^<command started in background with \w+: (\S+)>$/;

/** What the last line of a shell tool's result says about its command. */
export interface ShellReport {
  readonly output: string;
  readonly exitCode: number | null;
  /** The shell in which the command goes on, and whether the agent meant to wait for its end. */
  readonly running: { readonly shell: string; readonly awaited: boolean } | null;
}

/** A patch is given as plain text, in place of the arguments. */
export function decodeRequest(tool: string, rawArguments: unknown, directory: string | null): RecordedRequest {
  const { command, pattern, path, url, skill, input } = asObject(rawArguments);
  // One early tool did every job on files, and its `command` says which.
  const kind = TOOL_KINDS.get(tool === "str_replace_editor" ? (asString(command) ?? "") : tool) ?? "other";
  const subject = asString(kind === "shell" ? command : (pattern ?? path ?? url ?? skill));
  return {
    tool,
    kind,
    input: subject ?? patchedFile(asString(input ?? rawArguments) ?? ""),
    directory,
    shell: shellNamed(tool),
  };
}

export function decodeFailure(completion: JsonObject): CallResult {
  const { code, message } = asObject(completion.error);
  const output = asString(message) ?? textOf(completion);
  return { output, exitCode: null, flagged: true, excuse: excuseIn(code, output) };
}

export function textOf(completion: JsonObject): string {
  return asString(asObject(completion.result).content) ?? "";
}

/** `success` says nothing about a command. */
export function decodeShellReport(completion: JsonObject): ShellReport {
  const text = textOf(completion).trimEnd();
  const start = text.lastIndexOf("\n") + 1;
  const trailer = text.slice(start);
  const [code, awaited, background] = [EXITED, STILL_RUNNING, IN_BACKGROUND].map((each) => each.exec(trailer)?.[1]);
  const shell = awaited ?? background;
  return {
    output: (code ?? shell) === undefined ? text : text.slice(0, start),
    exitCode: asNumber(asObject(completion.shellExecution).exitCode) ?? (code === undefined ? null : Number(code)),
    running: shell === undefined ? null : { shell, awaited: awaited !== undefined },
  };
}

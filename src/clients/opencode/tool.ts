import type { CallRequest, CallResult, ToolKind } from "../../core/model/call.js";
import { asNumber, asObject, asString, type JsonObject } from "../../core/model/json.js";
import { patchedFile, workingDirectory } from "../shared/transcripts/tool-arguments.js";
import { excuseIn } from "./errors.js";

const TOOL_KINDS = new Map<string, ToolKind>([
  ["bash", "shell"],
  ["shell", "shell"],
  ["read", "read"],
  ["edit", "edit"],
  ["multiedit", "edit"],
  ["write", "edit"],
  ["patch", "edit"],
  ["apply_patch", "edit"],
  ["grep", "search"],
  ["glob", "search"],
  ["list", "search"],
  ["question", "ask"],
  ["plan_enter", "ask"],
  ["plan_exit", "ask"],
]);

const TRUNCATION_NOTICE = /^\.\.\.output truncated\.\.\.\n\nFull output saved to: .*\n\n/;
/** What the client has to say about how a command ended. */
const TRAILER = /\n\n<(?:bash|shell)_metadata>\n([^<]*)\n<\/(?:bash|shell)_metadata>$/;

export function decodeRequest(tool: string, args: JsonObject, directory: string | null): CallRequest {
  const { command, filePath, pattern, path, url, name, patchText, workdir } = args;
  return {
    tool,
    kind: TOOL_KINDS.get(tool) ?? "other",
    input: asString(command ?? filePath ?? pattern ?? path ?? url ?? name) ?? patchedFile(asString(patchText) ?? ""),
    directory: workingDirectory(directory, workdir),
  };
}

/** Null while the tool is still running. `completed` says nothing about a command: its exit code is in the metadata. */
export function decodeResult(tool: string, state: JsonObject): CallResult | null {
  if (state.status === "error") {
    const output = (asString(state.error) ?? "").replace(/^Error: /, "");
    return { output, exitCode: null, flagged: true, excuse: excuseIn(output) };
  }
  if (state.status !== "completed") return null;
  const text = asString(state.output) ?? "";
  // The client turns a call that it cannot make into a call of `invalid`, which succeeds.
  if (TOOL_KINDS.get(tool) !== "shell")
    return { output: text, exitCode: null, flagged: tool === "invalid", excuse: null };

  const trailer = TRAILER.exec(text);
  const notes = trailer?.[1] ?? "";
  const output = text
    .slice(0, trailer?.index)
    .replace(TRUNCATION_NOTICE, "")
    .replace(/^\(no output\)$/, "");
  const limit = /exceeding timeout (\d+) ms/.exec(notes)?.[1];
  return {
    output: limit === undefined ? output : `Command timed out after ${limit} ms\n${output}`,
    exitCode: asNumber(asObject(state.metadata).exit),
    flagged: limit !== undefined,
    excuse: notes.includes("User aborted the command") ? "interrupted" : null,
  };
}

import type { CallResult } from "../../model/call.js";
import { asNumber, asObject, asString, asTexts, parseObject } from "../../model/json.js";
import { excuseIn } from "./errors.js";

export interface ToolOutput extends CallResult {
  /** The process or script cell that is still running, whose end arrives on a later poll. */
  readonly running: string | null;
}

const HEADER_START = /^(?:Command: |Chunk ID: |Wall time|Exit code: |Script (?:completed|failed|running))/;
const TOOL_ERROR =
  /^(?:\w+ (?:verification )?failed\b|Command blocked by |failed to parse function arguments|unsupported call)/;

/** Decodes a tool's output, in any of the forms that Codex has given it. */
export function decodeOutput(raw: unknown): ToolOutput {
  const texts = asTexts(raw);
  const text = texts.join("");
  const plain = { output: text, exitCode: null, flagged: false, excuse: null, running: null };

  if (text.startsWith('{"output"')) {
    const { output, metadata } = asObject(parseObject(text));
    return { ...plain, output: asString(output) ?? text, exitCode: asNumber(asObject(metadata).exit_code) };
  }
  if (!HEADER_START.test(text)) return { ...plain, flagged: TOOL_ERROR.test(text), excuse: excuseIn(text) };

  // Only the header speaks for Codex. The same words further down are the command's.
  const divider = /^Output:\n?/m.exec(text);
  const header = text.slice(0, divider?.index);
  const output = divider ? text.slice(divider.index + divider[0].length) : "";
  if (header.startsWith("Script failed")) {
    const error = output.split("Script error:\n").at(-1) ?? output;
    return { ...plain, output: error, flagged: true, excuse: excuseIn(error) };
  }
  if (header.startsWith("Script completed")) return { ...plain, output, ...printedResult(output) };
  const exit = /^(?:Exit code:|Process exited with code) (-?\d+)$/m.exec(header);
  const running = /^(Process|Script) running with \w+ ID (\S+)$/m.exec(header);
  return {
    ...plain,
    output,
    exitCode: exit ? Number(exit[1]) : null,
    running: running ? handleOf(running[1] === "Script" ? "cell" : "process", running[2]) : null,
  };
}

/** "Script completed" says nothing about the command inside. Its result is known only if the script printed it. */
function printedResult(output: string): Partial<ToolOutput> {
  const printed = asObject(output.startsWith("{") ? parseObject(output) : null);
  if (typeof printed.output !== "string") return {};
  const exitCode = asNumber(printed.exit_code);
  const isRunning = exitCode === null && printed.session_id !== undefined;
  return { output: printed.output, exitCode, running: isRunning ? handleOf("process", printed.session_id) : null };
}

export function handleOf(kind: "process" | "cell", id: unknown): string {
  return `${kind} ${id}`;
}

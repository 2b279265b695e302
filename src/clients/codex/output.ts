import type { CallResult } from "../../core/model/call.js";
import { asNumber, asObject, asString, asTexts, parseObject } from "../../core/model/json.js";
import { excuseIn } from "./errors.js";

export interface ToolOutput extends CallResult {
  /** The process or script cell that is still running, whose end arrives on a later poll. */
  readonly running: string | null;
  /** Set if this is a script's output: one text for each time that it printed. */
  readonly printed?: readonly string[];
}

export const NO_OUTPUT: ToolOutput = { output: "", exitCode: null, flagged: false, excuse: null, running: null };

const HEADER_START = /^(?:Chunk ID: |Wall time|Exit code: |Script (?:completed|failed|running|terminated))/;
/** Some versions begin by quoting the command, which can have any number of lines. */
const QUOTED_COMMAND = /^Command: .*?\n(?=Chunk ID: |Wall time)/s;
const TOOL_ERROR =
  /^(?:\w+ (?:verification )?failed\b|Command blocked by |failed (?:to parse function|in sandbox)|unsupported (?:custom tool )?call|exec(?:ution)? error: |patch rejected: |approval policy is )/;
/** The sandbox's report of a command that it stopped holds that command's exit code. */
const DENIED_EXIT = /(?:Sandbox\(Denied|sandbox denied exec error).*?exit[ _]code: (-?\d+)/s;

/** Decodes a tool's output, in any of the forms that Codex has given it. */
export function decodeOutput(raw: unknown): ToolOutput {
  const texts = asTexts(raw);
  const text = texts.join("").replace(QUOTED_COMMAND, "");
  if (!HEADER_START.test(text)) return decodeWrapped(text) ?? decodeBare(text);

  // Only the header is Codex's own text. The same words further down are the command's output.
  const divider = /^Output:\n?/m.exec(text);
  const header = text.slice(0, divider?.index);
  const output = divider ? text.slice(divider.index + divider[0].length) : "";
  if (header.startsWith("Script failed")) {
    return { ...decodeBare(output.split("Script error:\n").at(-1) ?? output), flagged: true };
  }
  if (header.startsWith("Script completed")) {
    return { ...NO_OUTPUT, output, printed: texts[0]?.endsWith("Output:\n") ? texts.slice(1) : [output] };
  }
  const exit = /^(?:Exit code:|Process exited with code) (-?\d+)$/m.exec(header);
  const running = /^(Process|Script) running with \w+ ID (\S+)$/m.exec(header);
  return {
    ...NO_OUTPUT,
    output,
    exitCode: exit ? Number(exit[1]) : null,
    excuse: /^(?:aborted by user|Script terminated)/m.test(header) ? "interrupted" : null,
    running: running ? handleOf(running[1] === "Script" ? "cell" : "process", running[2]) : null,
  };
}

/** The earliest form is JSON. */
function decodeWrapped(text: string): ToolOutput | null {
  const wrapper = asObject(/^\{\s*"(?:output|metadata)"/.test(text) ? parseObject(text) : null);
  const [output, exitCode] = [asString(wrapper.output), asNumber(asObject(wrapper.metadata).exit_code)];
  return output === null ? null : { ...NO_OUTPUT, output, exitCode };
}

function decodeBare(output: string): ToolOutput {
  const flagged = TOOL_ERROR.test(output);
  const exit = flagged ? DENIED_EXIT.exec(output) : null;
  return { ...NO_OUTPUT, output, exitCode: exit ? Number(exit[1]) : null, flagged, excuse: excuseIn(output) };
}

export function handleOf(kind: "process" | "cell", id: unknown): string {
  return `${kind} ${asString(id) ?? asNumber(id)}`;
}

const EXIT_LABEL = /\bexit(?:[ _]?code)?[ =:]+(-?\d+)\b/i;
const SESSION_LABEL = /^session_id[ =:]+(\d+)$/im;

/** The result of one call in a script, from what the script printed for it. "Script completed" says nothing of it. */
export function printedResult(texts: readonly string[], readsExitCode: boolean): ToolOutput {
  const text = texts.join("\n");
  const whole = asObject(text.startsWith("{") ? parseObject(text) : null);
  if (typeof whole.output === "string") {
    const exitCode = asNumber(whole.exit_code);
    const running = exitCode === null && whole.session_id !== undefined ? handleOf("process", whole.session_id) : null;
    return { ...NO_OUTPUT, output: whole.output, exitCode, running };
  }
  if (!readsExitCode) return { ...NO_OUTPUT, output: text };

  // Scripts label an exit code in their own words: alone on the last line, or in a heading.
  const lines = text.trimEnd().split("\n");
  const closing = EXIT_LABEL.exec(lines.at(-1) ?? "");
  const isClosed = closing !== null && closing[0] === closing.input;
  const label = isClosed ? closing : EXIT_LABEL.exec(lines[0] ?? "");
  if (label)
    return { ...NO_OUTPUT, output: lines.toSpliced(isClosed ? -1 : 0, 1).join("\n"), exitCode: Number(label[1]) };
  const session = SESSION_LABEL.exec(lines.slice(-2).join("\n"));
  return { ...NO_OUTPUT, output: text, running: session && handleOf("process", session[1]) };
}

/** One text for each of a script's calls, taken to be in their order, or none if they cannot be told apart. */
export function printedPerStep(texts: readonly string[], steps: number): readonly string[] {
  if (texts.length === steps) return texts;
  const [only, ...others] = texts;
  const fields = Object.values(asObject(only && others.length === 0 ? parseObject(only) : null));
  return fields.length === steps ? fields.map((each) => (typeof each === "string" ? each : JSON.stringify(each))) : [];
}

import { asNumber, asObject, parseObject } from "../../core/model/json.js";
import { handleOf, NO_OUTPUT, type ToolOutput } from "./output.js";

/** "Script completed" says nothing about the calls inside. What is known of them is what the script printed. */

const EXIT_LABEL = /\bexit(?:[ _]?code)?[ =:]+(-?\d+)\b/i;
const SESSION_LABEL = /^session_id[ =:]+(\d+)$/im;

/** The result of one call, from the texts that were printed for it. */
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

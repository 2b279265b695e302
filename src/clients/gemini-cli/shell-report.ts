import type { CallResult } from "../../core/model/call.js";
import { SUBSTITUTION_REFUSED, TIMED_OUT } from "./errors.js";

/** Early versions repeat the command and its directory first. */
const OPENING = /^(?:Command: .*?\nDirectory: [^\n]*\n)?(?:Output|Stdout): /s;
const TRUNCATION_NOTICE = /^Output too large\. Showing .*\n/;
/** The lines that may follow the output, last first. */
const CLOSING_LABELS = ["Process Group PGID", "Background PIDs", "Signal", "Exit Code"];
const EMPTY_FIELD = /^\(empty\)(?=\n|$)|\n(?:Stderr: \(empty\)|Error: \(none\))(?=\n|$)/g;

/** Reads the text in which the client describes a command. The call's own status is `success` however it ended. */
export function readShellReport(text: string): Omit<CallResult, "excuse"> {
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

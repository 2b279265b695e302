import type { CallResult } from "../core/model/call.js";
import { resultOfError } from "./claude-code/results.js";
import { decodeResult } from "./gemini-cli/tool.js";

/** Apart from the protocols, which the hook loads at every event. */
const DECODERS: Record<string, (report: string) => CallResult | null> = {
  "claude-code": (report) => resultOfError(report, null),
  "gemini-cli": (output) =>
    decodeResult("run_shell_command", { status: "success", result: [{ functionResponse: { response: { output } } }] }),
};

/** Reads what a protocol's `reportIn` gives. From Codex, that is the bare output. */
export function resultReportedBy(agent: string, report: string): CallResult {
  return DECODERS[agent]?.(report) ?? { output: report, exitCode: null, flagged: false, excuse: null };
}

import type { JsonObject } from "../../core/model/json.js";

/**
 * The exit code of a command that the client does not call an error. It takes 1 for an answer if the line ends in
 * `grep`, `rg`, `find`, `diff` or `test`, even where the shell or an earlier command failed and that one never started.
 */
export function exitCodeIn({ exitMeaning, returnCodeInterpretation }: JsonObject): 0 | 1 {
  return typeof (exitMeaning ?? returnCodeInterpretation) === "string" ? 1 : 0;
}

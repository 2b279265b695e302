import { OWN_FOLDER } from "../../../clients/shared/headless.js";
import type { RunCall, RunJob } from "../../../core/model/run.js";

export const PROMPT_FILE = `${OWN_FOLDER}/prompt`;

/** Steps that were taken for the agent are in no session of its own, so it is told of them. */
export function promptOf({ task, after = [] }: RunJob): string {
  if (after.length === 0) return task.prompt;
  return [task.prompt, "You have already taken these steps. Go on from there.", ...after.map(described)].join("\n\n");
}

function described({ tool, kind, input, exitCode, output }: RunCall): string {
  const step = `${kind === "shell" ? "$" : tool} ${input ?? ""}`;
  return [step, ...(output ? [output] : []), ...(exitCode ? [`Exit code ${exitCode}`] : [])].join("\n");
}

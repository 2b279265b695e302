import { asObject, asString, type JsonObject } from "../../core/model/json.js";
import { denyPermission, type HookProtocol, namedAlike, turnedOffBy } from "../shared/hooks/protocol.js";

/** A fork's copy of a reply names the session that it was first given in. */
const FIRST_GIVEN_IN = /"requestSessionId":"([^"]+)"/;

/** The report of a `PostToolUse` event, in the form that `PostToolUseFailure` gives. */
function reportOf(response: JsonObject): string {
  const printed = [response.stdout, response.stderr].flatMap((text) => asString(text) || []);
  return [`Exit code ${exitCodeIn(response)}`, ...printed].join("\n");
}

export const HOOKS: HookProtocol = {
  file: "settings.json",
  argument: "command-cwd",
  events: namedAlike(
    "PreToolUse",
    "PostToolUseFailure",
    "UserPromptSubmit",
    "Stop",
    "SessionStart",
    "SubagentStart",
    "SessionEnd",
  ),
  // The only event after a failure that a pipe hides, or whose exit code the client does not count as an error.
  adviceEvents: namedAlike("PostToolUse"),
  shellTool: "Bash",
  seesDirectory: true,
  notesAt: ["SessionStart", "SubagentStart"],
  nextStep: "It takes effect in the next session.",
  timeoutFor: () => 10,
  deny: denyPermission,
  reportIn: ({ error, tool_response }) => error ?? reportOf(asObject(tool_response)),
  parentOf: (transcript, headOf) => FIRST_GIVEN_IN.exec(headOf(transcript))?.[1] ?? null,
  findObstacle: ({ settings }) => (settings.disableAllHooks === true ? turnedOffBy("disableAllHooks") : null),
};

/**
 * The exit code of a command that the client does not call an error. It takes 1 for an answer if the line ends in
 * `grep`, `rg`, `find`, `diff` or `test`, even where the shell or an earlier command failed and that one never started.
 */
export function exitCodeIn({ exitMeaning, returnCodeInterpretation }: JsonObject): 0 | 1 {
  return typeof (exitMeaning ?? returnCodeInterpretation) === "string" ? 1 : 0;
}

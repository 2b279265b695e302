import { denyPermission, type HookDialect, namedAlike } from "../hook-dialect.js";

/** A fork's copy of a reply names the session that it was first given in. */
const FIRST_GIVEN_IN = /"requestSessionId":"([^"]+)"/;

export const HOOKS: HookDialect = {
  agent: "claude-code",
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
  adviceEvents: {},
  shellTool: "Bash",
  seeDirectory: true,
  notesAt: ["SessionStart", "SubagentStart"],
  nextStep: "It takes effect in the next session.",
  timeoutFor: () => 10,
  deny: denyPermission,
  reportIn: ({ error }) => error,
  parentOf: (transcript, headOf) => FIRST_GIVEN_IN.exec(headOf(transcript))?.[1] ?? null,
};

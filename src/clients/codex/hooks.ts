import { denyPermission, type HookProtocol, namedAlike } from "../shared/hooks/protocol.js";

const FORKED_FROM = /^.*?"forked_from_id":"([^"]+)"/;

export const HOOKS: HookProtocol = {
  file: "hooks.json",
  refusesByteOrderMark: true,
  usesPowerShell: true,
  argument: "session-cwd",
  events: namedAlike("PreToolUse", "UserPromptSubmit", "Stop", "SessionStart", "SubagentStart", "SessionEnd"),
  adviceEvents: namedAlike("PostToolUse"),
  shellTool: "Bash",
  seesDirectory: false,
  notesAt: ["SessionStart", "SubagentStart"],
  nextStep: "Codex silently skips a hook until you trust it: review each of our entries with /hooks in Codex.",
  // Codex warns of a longer one at the end of a session.
  timeoutFor: (event) => (event === "SessionEnd" ? 3 : 10),
  deny: denyPermission,
  reportIn: ({ tool_response }) => tool_response,
  parentOf: (transcript, headOf) => FORKED_FROM.exec(headOf(transcript))?.[1] ?? null,
};

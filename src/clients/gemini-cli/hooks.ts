import { asObject } from "../../core/model/json.js";
import { type HookProtocol, turnedOffBy } from "../shared/hooks/protocol.js";

const IMPORTED_FROM = /"type":"info","content":"Imported session from ((?:[^"\\]|\\.)+)"/;
const SESSION = /"sessionId": ?"([^"]+)"/;

export const HOOKS: HookProtocol = {
  file: "settings.json",
  allowsComments: true,
  refusesByteOrderMark: true,
  usesPowerShell: true,
  argument: "gemini-cli",
  events: {
    PreToolUse: "BeforeTool",
    UserPromptSubmit: "BeforeAgent",
    Stop: "AfterAgent",
    SessionStart: "SessionStart",
    SessionEnd: "SessionEnd",
  },
  adviceEvents: { PostToolUse: "AfterTool" },
  shellTool: "run_shell_command",
  directoryField: "dir_path",
  seesDirectory: true,
  skipsToolHooks: "when an editor drives it (`--acp`)",
  // Context from `SessionStart` goes in front of the prompt, and a resume then drops both. No event follows a
  // compression, so each prompt gets the note.
  notesAt: ["UserPromptSubmit"],
  nextStep: "It takes effect in the next session, but sees no command of one that an editor drives (`--acp`).",
  timeoutFor: () => 10_000,
  deny: (reason) => ({ decision: "deny", reason }),
  reportIn: ({ tool_response }) => asObject(tool_response).llmContent,
  parentOf(transcript, headOf) {
    const original = IMPORTED_FROM.exec(headOf(transcript))?.[1];
    return original === undefined ? null : (SESSION.exec(headOf(JSON.parse(`"${original}"`)))?.[1] ?? null);
  },
  findObstacle({ settings, entries }) {
    const { enabled, disabled } = asObject(settings.hooksConfig);
    if (enabled === false) return turnedOffBy("hooksConfig.enabled");
    const isListed = Array.isArray(disabled) && entries.some(({ command }) => disabled.includes(command));
    return isListed ? turnedOffBy("hooksConfig.disabled") : null;
  },
};

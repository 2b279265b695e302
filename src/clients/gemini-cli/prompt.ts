import { asObjects, asTexts, type JsonObject } from "../../core/model/json.js";

/** Hooks cannot write `<` in what they add. */
const HOOK_CONTEXT = /<hook_context>[^<]*<\/hook_context>/g;
export const REFERENCED_FILES = "--- Content from referenced files ---";
/** The opening context, a nudge, the output of a `!` command and the summary that compression leaves. */
const WRITTEN_BY_CLIENT =
  /^(?:<session_context>|\[?System: |I ran the following shell command:\n|<scratchpad>|<state_snapshot>)/;

/** What the user typed, or null for a message that the client sent in the user's name. */
export function promptIn({ content, displayContent }: JsonObject): string | null {
  const parts = asObjects(content);
  if (parts.some((part) => part.functionResponse)) return null;
  const [typed = ""] = asTexts(displayContent ?? content)
    .join("\n")
    .split(REFERENCED_FILES, 1);
  const text = typed.replace(HOOK_CONTEXT, "").trim();
  if (text === "") return parts.some((part) => part.inlineData ?? part.fileData) ? "" : null;
  return WRITTEN_BY_CLIENT.test(text) ? null : text;
}

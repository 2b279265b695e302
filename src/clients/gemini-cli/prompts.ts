import { contentId } from "../../core/model/hash.js";
import { asObjects, asString, asTexts, type JsonObject } from "../../core/model/json.js";
import type { TranscriptPlace } from "../shared/transcripts/format.js";

/** Tells what the user typed from what the client and hooks write in the user's name. */

/** Hooks cannot write `<` in what they add. */
const HOOK_CONTEXT = /<hook_context>[^<]*<\/hook_context>/g;
const REFERENCED_FILES = "--- Content from referenced files ---";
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

const BLOCKED = /^Agent execution blocked: (.+)/s;
/** How the client describes its shell tool when no terminal is attached. */
const WITHOUT_TERMINAL = "Command can start background processes using";
const HOOK_TIMEOUT_MS = 60_000;
/** Nobody reads a reply and answers it in this time. */
const TOO_SOON_MS = 1_000;

/** What is known of the turn so far. Texts are kept as hashes. */
export interface Turn {
  prompt: string | null;
  /** What a hook gave as its reason, by the client's notice. */
  reason: string | null;
  /** A call was logged before it ran. Versions that do not do that may also date a reply by the next prompt. */
  usedTools: boolean;
  lacksTerminal: boolean;
  /** When the model gave a reply with no call in it, if that is the last thing that happened. */
  endedAt: number | null;
}

export function newTurn(prompt: string | null): Turn {
  return { prompt: prompt && hashOf(prompt), reason: null, usedTools: false, lacksTerminal: false, endedAt: null };
}

export function afterNotice(turn: Turn, text: string): Turn {
  const reason = BLOCKED.exec(text)?.[1];
  return reason === undefined ? turn : { ...turn, reason: hashOf(reason) };
}

export function afterReply(turn: Turn, { toolCalls }: JsonObject, at: number | null): Turn {
  const calls = asObjects(toolCalls);
  return {
    ...turn,
    usedTools: turn.usedTools || calls.some(({ status }) => status === "scheduled"),
    lacksTerminal: turn.lacksTerminal || calls.some((call) => asString(call.description)?.includes(WITHOUT_TERMINAL)),
    endedAt: calls.length === 0 ? at : null,
  };
}

/**
 * An `AfterAgent` hook can send the model back to work. The client records the hook's words as the user's, with no
 * mark, so they are known by their circumstances. `shown` is the message as the user would have seen it.
 */
export function isHookFeedback(
  turn: Turn,
  { content }: JsonObject,
  shown: string,
  at: number | null,
  isInteractive: () => boolean,
): boolean {
  const [sent = "", ...more] = asTexts(content);
  if (hashOf(sent) === turn.reason) return true;
  // In a turn without calls, it is shown as the prompt that it follows up. What the client expands also differs.
  const isExpanded = shown.startsWith("/") || [sent, ...more].some((text) => text.includes(REFERENCED_FILES));
  if (hashOf(shown) === turn.prompt && !sent.includes(shown) && !isExpanded) return true;
  if (!turn.usedTools || turn.endedAt === null || at === null || at <= turn.endedAt) return false;
  // A headless run takes one prompt.
  return at - turn.endedAt < (turn.lacksTerminal ? HOOK_TIMEOUT_MS : TOO_SOON_MS) && !isInteractive();
}

/** The client logs what is typed at its own prompt, and nothing of a headless run. */
export function isInPromptLog(session: string | null, place: TranscriptPlace): boolean {
  return place.readBeside("../logs.json")?.includes(JSON.stringify(session)) ?? false;
}

function hashOf(text: string): string {
  return contentId("text", text.trim());
}

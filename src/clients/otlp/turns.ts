import { conversationOf, type Role, usageOf } from "./conventions.js";
import type { Span } from "./envelopes.js";

/** One episode of a trace. Most traces have one. The work of subagents is part of it. */
export interface Turn {
  readonly number: number;
  /** When the turn before it ended. A span that started earlier encloses both, and belongs to neither. */
  readonly after: number;
  start: number;
  /** Null until a span names the conversation. */
  session: string | null;
  /** The session of the turn before, which this one stays in unless its agent names another. */
  readonly lastSession: string | null;
  /** The start of the first request or tool call. */
  firstWork: number | null;
  /** The outermost agent span, once it has come. */
  agent: { readonly id: string; readonly end: number } | null;
  /** The start of the span that gave the prompt. */
  promptAt: number | null;
  /** The latest request to the model, which made the calls that follow. */
  reply: string | null;
  /** The start of the latest request whose tokens were counted. */
  countedAt: number | null;
  /** The time of the latest agent span whose total was counted. */
  total: { readonly start: number; readonly end: number } | null;
}

/** Takes a span into the trace's current turn, or into the next if the current one's agent had finished. */
export function turnOf(span: Span, role: Role, current: Turn | undefined): Turn {
  const isNext = current?.agent && span.start > current.agent.end && span.parent !== current.agent.id;
  const turn = current && !isNext ? current : begin(span, current);
  turn.session ??= conversationOf(span);
  if (span.start < turn.after) return turn;
  turn.start = Math.min(turn.start, span.start);
  const isOutermost = span.start <= (turn.firstWork ?? span.start) && span.end > (turn.agent?.end ?? -1);
  if (role === "agent" && isOutermost) {
    turn.agent = { id: span.id, end: span.end };
    turn.session ??= turn.lastSession;
  }
  if (role === "model" || role === "tool") turn.firstWork = Math.min(turn.firstWork ?? span.start, span.start);
  return turn;
}

/** The prompt is that of the earliest span to have one. Later ones are subagents' tasks, or the agent's own reminders. */
export function claimsPrompt(turn: Turn, span: Span, role: Role): boolean {
  const isEarliest =
    turn.promptAt === null || span.start < turn.promptAt || (span.start === turn.promptAt && role !== "model");
  if (!isEarliest || span.start < turn.after) return false;
  turn.promptAt = span.start;
  return true;
}

/**
 * Of an agent's total and the figures of the requests that it made, whichever comes first counts. Going by time
 * catches what parent ids cannot: a parent that is written first, and spans in between that were filtered out.
 */
export function claimsTokens(turn: Turn, span: Span, role: Role): boolean {
  const { total, countedAt } = turn;
  if (!usageOf(span) || (total && span.start >= total.start && span.end <= total.end && role === "model")) return false;
  if (role === "model") turn.countedAt = Math.max(countedAt ?? 0, span.start);
  else if (countedAt !== null && countedAt >= span.start) return false;
  else turn.total = { start: span.start, end: span.end };
  return true;
}

function begin(span: Span, previous: Turn | undefined): Turn {
  return {
    number: (previous?.number ?? -1) + 1,
    after: previous?.agent?.end ?? 0,
    start: span.start,
    session: null,
    lastSession: previous?.session ?? null,
    firstWork: null,
    agent: null,
    promptAt: null,
    reply: null,
    countedAt: null,
    total: null,
  };
}

import { RecentMap } from "../../core/model/collections.js";
import type { TranscriptEvent } from "../../core/model/events.js";
import type { JsonObject } from "../../core/model/json.js";
import { NO_USAGE, type TranscriptReader } from "../shared/transcripts/format.js";
import { Calls, type KnownCall, newResponses } from "./calls.js";
import {
  branchOf,
  conversationOf,
  directoryOf,
  errorTypeOf,
  hasFailed,
  inputMessages,
  type Message,
  modelOf,
  operationOf,
  outputMessages,
  type Role,
  roleOf,
  usageOf,
} from "./conventions.js";
import { type Span, spansIn } from "./envelopes.js";
import { excuseFor } from "./errors.js";

const MAX_TRACES = 500;
const MAX_SUMS = 2_000;

/** Spans with nothing of GenAI leave their file unclaimed, so that the user is told it was not read. */
export function recognises(record: JsonObject): boolean {
  return spansIn(record)?.some((span) => roleOf(span) !== "other") ?? false;
}

interface State {
  readonly turns: [trace: string, turn: Turn][];
  readonly sums: [span: string, isSum: true][];
  readonly calls: KnownCall[];
}

/** A span with its role, and the directory that it or its nearest ancestor names. */
interface ClassifiedSpan {
  readonly span: Span;
  readonly role: Role;
  readonly directory: string | null;
}

/**
 * A span is exported when it ends, so children come before their parents and traces interleave. Each trace is a lane,
 * whose prompt and session are amended as the outer spans arrive.
 */
export class OtlpReader implements TranscriptReader {
  private readonly turns: RecentMap<string, Turn>;
  /** The spans under which tokens have been reported. Any that they report themselves are a sum of those. */
  private readonly sums: RecentMap<string, true>;
  private readonly calls: Calls;

  constructor(saved: unknown) {
    const state = saved as State | null;
    this.turns = new RecentMap(MAX_TRACES, state?.turns);
    this.sums = new RecentMap(MAX_SUMS, state?.sums);
    this.calls = new Calls(state?.calls ?? []);
  }

  get state(): State {
    return { turns: [...this.turns], sums: [...this.sums], calls: this.calls.known };
  }

  *read(record: JsonObject): Iterable<TranscriptEvent> {
    const spans = spansIn(record);
    if (!spans) {
      // A collector may write its other signals to the same file.
      if (!record.resourceMetrics && !record.resourceLogs) yield { type: "unknown", recordType: "(no spans)" };
      return;
    }
    const byKey = new Map(spans.map((span) => [keyOf(span.trace, span.id), span]));
    const parentOf = ({ trace, parent }: Span): Span | undefined => byKey.get(keyOf(trace, parent));
    const classified = spans.map((span) => ({ span, role: roleOf(span), directory: nearestDirectory(span, parentOf) }));
    const sums = this.findSums(classified, parentOf);
    for (const each of classified.sort(byStart)) {
      if (each.role === "unknown") yield { type: "unknown", recordType: operationOf(each.span) ?? "" };
      else if (each.role !== "other") yield* this.readSpan(each, sums.has(each.span));
    }
    for (const each of classified) if (each.span.parent === null) yield* this.readRoot(each);
  }

  /** The spans that have reported tokens below them, in this export or an earlier one. */
  private findSums(classified: readonly ClassifiedSpan[], parentOf: (span: Span) => Span | undefined): Set<Span> {
    const sums = new Set(classified.map(({ span }) => span).filter(({ trace, id }) => this.sums.has(keyOf(trace, id))));
    const reporting = classified
      .filter(({ span, role }) => countsTokens(role) && usageOf(span))
      .map(({ span }) => span);
    // A set's iterator goes on to what is added, so this climbs to the top of the export.
    const climbing = new Set([...reporting, ...sums]);
    for (const span of climbing) {
      const parent = parentOf(span);
      if (parent) for (const set of [sums, climbing]) set.add(parent);
      if (span.parent !== null) this.sums.set(keyOf(span.trace, span.parent), true);
    }
    return sums;
  }

  private *readSpan({ span, role, directory }: ClassifiedSpan, isSum: boolean): Iterable<TranscriptEvent> {
    const input = inputMessages(span.attributes);
    const trace = this.traceOf(span, input);
    const turn = turnOf(span, role, this.turns.get(trace));
    this.turns.set(trace, turn);
    const prompt = input.findLast((message) => message.role === "user" && message.text !== "")?.text;
    yield* enter(trace, turn, span, directory, prompt !== undefined && claimsPrompt(turn, span, role) ? prompt : "");

    if (role === "tool") return yield* this.calls.readRun(span, { trace, reply: turn.reply, directory });
    if (role === "model") yield* this.calls.readResponses(span, input, { trace, reply: turn.reply, directory });
    const usage = isSum || !claimsTokens(turn, span, role) ? null : usageOf(span);
    const output = outputMessages(span.attributes);
    const reply = keyOf(span.trace, span.id);
    // A request that failed is no answer.
    if (usage || output.length > 0 || (role === "model" && !hasFailed(span)))
      yield { type: "reply", id: reply, model: modelOf(span), ...(usage ?? NO_USAGE), at: span.end };
    if (role === "model") {
      if (!isSum) turn.reply = reply;
      yield* this.calls.readRequests(span, output, { trace, reply: turn.reply, directory });
    } else if (turn.agent?.id === span.id && excuseFor(errorTypeOf(span)) !== null) {
      yield { type: "interrupt" };
    }
  }

  /** With no span around the agent's loop, each step is a trace of its own. The call that it answers ties it on. */
  private traceOf(span: Span, input: readonly Message[]): string {
    const answered = span.attributes["gen_ai.tool.call.id"] ?? newResponses(input)[0]?.id;
    return (span.parent === null && !this.turns.has(span.trace) && this.calls.traceAwaiting(answered)) || span.trace;
  }

  /** The root is the last that can name the conversation. If none has, the trace is a session of its own. */
  private *readRoot({ span, directory }: ClassifiedSpan): Iterable<TranscriptEvent> {
    const turn = this.turns.get(span.trace);
    if (!turn) return;
    turn.session ??= conversationOf(span) ?? turn.lastSession ?? span.trace;
    yield* enter(span.trace, turn, span, directory, "");
  }
}

function* enter(
  trace: string,
  turn: Turn,
  span: Span,
  directory: string | null,
  text: string,
): Iterable<TranscriptEvent> {
  const thread = { session: turn.session, subagent: null, directory, branch: branchOf(span), lane: trace };
  yield { type: "thread", thread };
  yield { type: "prompt", key: `${trace}#${turn.number}`, text, at: turn.start || null };
}

/** At the same instant, an agent comes before what it does. */
function byStart(a: ClassifiedSpan, b: ClassifiedSpan): number {
  return a.span.start - b.span.start || Number(b.role === "agent") - Number(a.role === "agent");
}

function nearestDirectory(span: Span, parentOf: (span: Span) => Span | undefined): string | null {
  // A set, because damaged ids could lead round in a circle.
  const line = new Set([span]);
  for (const each of line) {
    const [directory, parent] = [directoryOf(each), parentOf(each)];
    if (directory !== null) return directory;
    if (parent) line.add(parent);
  }
  return null;
}

function countsTokens(role: Role): boolean {
  return role === "model" || role === "agent" || role === "workflow";
}

function keyOf(trace: string, span: string | null): string {
  return `${trace}/${span}`;
}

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
function turnOf(span: Span, role: Role, current: Turn | undefined): Turn {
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
function claimsPrompt(turn: Turn, span: Span, role: Role): boolean {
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
function claimsTokens(turn: Turn, span: Span, role: Role): boolean {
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

import { RecentMap } from "../../core/model/collections.js";
import type { Tokens } from "../../core/model/episode.js";
import type { Thread, TranscriptEvent } from "../../core/model/events.js";
import { asNumber, asObject, asString, type JsonObject } from "../../core/model/json.js";
import { safeName } from "../../core/redact/excerpt.js";
import type { TranscriptReader } from "../shared/transcripts/format.js";
import { decodeRequest, type OpenCall, OpenCalls } from "./calls.js";
import { excuseOfPermission } from "./errors.js";
import { BOOKKEEPING, NO_TOKENS, totalsIn, unreportedTokens } from "./records.js";

const MAX_SUBAGENTS = 50;
/** The sources of messages that the client or another agent sends in the user's name. */
const INJECTED = /^(?:system$|skill-|agent-)/;

interface LastReply {
  readonly id: string;
  readonly output: number;
}

interface State {
  /** Its directory and branch are redacted, as is the model. */
  thread: Thread;
  model: string | null;
  /** The event that started or resumed the session, and the output tokens of the messages since. */
  run: { readonly id: string; output: number };
  lastTotals: Tokens;
  usersCall: string | null;
  readonly open: OpenCall[];
  readonly replies: [subagent: string | null, reply: LastReply][];
  readonly subagents: [agentId: string, startedBy: string][];
}

/** Reads a session's events. Its subagents' are among them, and each is known by the call that started it. */
export class CopilotReader implements TranscriptReader {
  private readonly current: State;
  private readonly calls: OpenCalls;
  private readonly replies: RecentMap<string | null, LastReply>;
  private readonly subagents: RecentMap<string, string>;

  constructor(saved: unknown) {
    this.current = (saved as State | null) ?? {
      thread: { session: null, subagent: null, directory: null, branch: null },
      model: null,
      run: { id: "", output: 0 },
      lastTotals: NO_TOKENS,
      usersCall: null,
      open: [],
      replies: [],
      subagents: [],
    };
    this.calls = new OpenCalls(this.current.open);
    this.replies = new RecentMap(MAX_SUBAGENTS, this.current.replies);
    this.subagents = new RecentMap(MAX_SUBAGENTS, this.current.subagents);
  }

  get state(): State {
    return { ...this.current, replies: [...this.replies], subagents: [...this.subagents] };
  }

  *read(record: JsonObject): Iterable<TranscriptEvent> {
    const [type, data] = [asString(record.type) ?? "(no type)", asObject(record.data)];
    const [id, agentId] = [asString(record.id) ?? "", asString(record.agentId)];
    const subagent = asString(data.parentToolCallId) ?? (agentId && (this.subagents.get(agentId) ?? agentId));
    switch (type) {
      case "session.start":
      case "session.resume":
        return yield* this.startRun(id, data);
      case "session.shutdown":
        return yield* this.endRun(data);
      case "session.context_changed":
        return yield this.moveTo(data);
      case "session.model_change":
        this.current.model = safeName(asString(data.newModel));
        return;
      case "subagent.started":
        if (agentId !== null) this.subagents.set(agentId, asString(data.toolCallId) ?? agentId);
        return;
      case "user.message":
        return yield* this.readPrompt(id, data, subagent);
      case "assistant.message":
        return yield* this.readReply(id, data, subagent);
      case "tool.user_requested":
        this.current.usersCall = asString(data.toolCallId);
        return;
      case "tool.execution_start":
        return yield* this.readCall(id, data, subagent);
      case "tool.execution_complete":
        return yield* this.calls.complete(data);
      case "permission.completed": {
        const excuse = excuseOfPermission(asString(asObject(data.result).kind) ?? "");
        if (excuse) yield* this.calls.excuse(asString(data.toolCallId), excuse);
        return;
      }
      case "system.notification": {
        const { type: news, shellId, exitCode } = asObject(data.kind);
        if (news === "shell_completed") this.calls.noteExit(asString(shellId), asNumber(exitCode));
        return;
      }
      case "abort":
        if (subagent === null) yield* this.calls.interrupt();
        return yield* [this.enter(subagent), { type: "interrupt" }];
      default:
        if (!BOOKKEEPING.has(type)) yield { type: "unknown", recordType: type };
    }
  }

  private enter(subagent: string | null): TranscriptEvent {
    return { type: "thread", thread: { ...this.current.thread, subagent } };
  }

  private moveTo({ cwd, branch }: JsonObject): TranscriptEvent {
    const directory = safeName(asString(cwd));
    if (directory !== null)
      this.current.thread = { ...this.current.thread, directory, branch: safeName(asString(branch)) };
    return this.enter(null);
  }

  private *startRun(id: string, data: JsonObject): Iterable<TranscriptEvent> {
    const { current } = this;
    yield* this.calls.closeExited();
    this.calls.forget();
    current.thread = { ...current.thread, session: asString(data.sessionId) ?? current.thread.session };
    current.model = safeName(asString(data.selectedModel)) ?? current.model;
    current.run = { id, output: 0 };
    yield this.moveTo(asObject(data.context));
  }

  /** Input tokens are recorded only here, for the whole run. They go to its last turn, in a reply that made no call. */
  private *endRun({ modelMetrics, currentModel }: JsonObject): Iterable<TranscriptEvent> {
    const { current } = this;
    yield* this.calls.closeExited();
    const totals = totalsIn(modelMetrics);
    if (totals.input + totals.cached + totals.output === 0) return;
    const { input, cached, output } = unreportedTokens(totals, current.lastTotals, current.run.output);
    current.lastTotals = totals;
    yield this.enter(null);
    const model = asString(currentModel) ?? current.model;
    yield { type: "reply", id: current.run.id, model, inputTokens: input, cachedTokens: cached, outputTokens: output };
  }

  private *readPrompt(key: string, data: JsonObject, subagent: string | null): Iterable<TranscriptEvent> {
    if (data.isAutopilotContinuation === true || INJECTED.test(asString(data.source) ?? "")) return;
    if (subagent === null) yield* this.calls.closeExited();
    yield this.enter(subagent);
    yield { type: "prompt", key, text: asString(data.content) ?? "" };
  }

  private *readReply(eventId: string, data: JsonObject, subagent: string | null): Iterable<TranscriptEvent> {
    // One response of the model can be split over several messages.
    const begun = (asNumber(data.chunkIndex) ?? 0) > 0 ? this.replies.get(subagent) : undefined;
    const { id, output: counted } = begun ?? { id: eventId, output: 0 };
    const output = Math.max(counted, asNumber(data.outputTokens) ?? 0);
    this.replies.set(subagent, { id, output });
    this.current.run.output += output - counted;
    yield this.enter(subagent);
    const model = asString(data.model) ?? this.current.model;
    yield { type: "reply", id, model, inputTokens: 0, cachedTokens: 0, outputTokens: output };
  }

  private *readCall(eventId: string, data: JsonObject, subagent: string | null): Iterable<TranscriptEvent> {
    const [id, tool] = [asString(data.toolCallId), asString(data.toolName)];
    if (id === null || tool === null || id === this.current.usersCall) return;
    const request = decodeRequest(tool, data.arguments, this.current.thread.directory);
    this.calls.start(id, request, data.arguments);
    yield this.enter(subagent);
    // Ids are the provider's, and some providers only number the calls of one reply.
    yield { type: "call", id, scope: eventId, reply: this.replies.get(subagent)?.id ?? null, ...request };
    const brief = tool === "task" ? asString(asObject(data.arguments).prompt) : null;
    if (brief !== null) yield* [this.enter(id), { type: "prompt", key: eventId, text: brief }];
  }
}

import type { CallRequest, ToolKind } from "../../core/model/call.js";
import type { TranscriptEvent } from "../../core/model/events.js";
import { contentId } from "../../core/model/hash.js";
import { asString } from "../../core/model/json.js";
import { safeName } from "../../core/redact/excerpt.js";
import { decodeResult, describeCall, type RecordedStatus } from "../atif/tool.js";
import { errorTypeOf, hasFailed, type Message, outputText } from "./conventions.js";
import { asInteger, type Span } from "./envelopes.js";
import { excuseFor, withErrorType } from "./errors.js";

const MAX_CALLS = 500;

/** The trace, reply and directory that a span's calls belong to. */
interface CallContext {
  readonly trace: string;
  readonly reply: string | null;
  readonly directory: string | null;
}

export interface KnownCall {
  readonly trace: string;
  readonly id: string;
  /** How often the trace has used this id before. Some providers start from `call_0` in every reply. */
  readonly repeat: number;
  /** A hash of its name. */
  readonly tool: string;
  kind: ToolKind;
  readonly reply: string | null;
  readonly start: number;
  /** A span with this id that starts no later than this is about this call, and not another with its id. */
  until: number;
  /** What its tool span said, once that has come. */
  run: (RecordedStatus & { readonly span: string; readonly end: number; readonly directory: string | null }) | null;
  /** Nothing more is to be learnt about it. */
  complete: boolean;
}

/**
 * A call may show up three times: in the model's output, as a tool span, and with its response in the model's next
 * input. Any of them may be missing or have no content, so each adds what it knows to one call.
 */
export class Calls {
  constructor(readonly known: KnownCall[]) {}

  /** The trace that asked for the call with this id, if it is still to be completed. */
  traceAwaiting(id: unknown): string | null {
    return this.known.findLast((call) => call.id === id && !call.complete)?.trace ?? null;
  }

  *readRequests(span: Span, output: readonly Message[], context: CallContext): Iterable<TranscriptEvent> {
    for (const { id, tool, args } of output.flatMap(({ calls }) => calls)) {
      const known = this.find(context.trace, id);
      if (known && span.start <= known.until) continue;
      const request = describeCall(tool, args, context.directory);
      const call = this.add(id, request, context, span.end);
      call.until = span.start;
      yield callEvent(call, request);
    }
  }

  *readRun(span: Span, context: CallContext): Iterable<TranscriptEvent> {
    const { attributes } = span;
    const tool = asString(attributes["gen_ai.tool.name"]) ?? "";
    const id = asString(attributes["gen_ai.tool.call.id"]) || this.idFor(span, tool, context.trace);
    const known = this.find(context.trace, id);
    if (known?.run && span.start <= known.until) return;
    const args = attributes["gen_ai.tool.call.arguments"];
    const request = requestOf(tool, args, context.directory, "process.exit.code" in attributes);
    const call = known && !known.run ? known : this.add(id, request, context, span.start);
    // Without its arguments, a span that comes after the response has less to say than is known.
    if (call.complete && args === undefined) return;
    if (call !== known || args !== undefined) yield callEvent(call, request);
    call.kind = request.kind;

    const returned = attributes["gen_ai.tool.call.result"] ?? null;
    const errorType = errorTypeOf(span);
    const status = { exitCode: asInteger(attributes["process.exit.code"]), flagged: hasFailed(span) };
    const errorText = status.flagged ? asString(attributes["exception.message"]) || span.error || errorType : null;
    const result = decodeResult(outputText(returned ?? "") || errorText || "", request.kind, status);
    const output = withErrorType(result.output, errorType);
    const excuse = excuseFor(errorType) ?? result.excuse;
    yield { type: "result", call: id, ...result, output, excuse, at: span.end };

    call.run = { ...status, span: span.id, end: span.end, directory: safeName(context.directory) };
    call.until = Math.max(span.start, span.end - 1);
    call.complete = excuse !== null || output !== result.output || (returned !== null && args !== undefined);
  }

  *readResponses(span: Span, input: readonly Message[], context: CallContext): Iterable<TranscriptEvent> {
    const requests = input.findLast(({ calls }) => calls.length > 0)?.calls ?? [];
    for (const { id, output } of newResponses(input)) {
      const known = this.find(context.trace, id);
      const asked = requests.find((request) => request.id === id);
      if (known?.complete || (known && span.start < known.until)) continue;
      const directory = known?.run?.directory ?? context.directory;
      const request = asked && requestOf(asked.tool, asked.args, directory, known?.kind === "shell");
      const call = known ?? (request && this.add(id, request, context, span.start));
      // Labelling the result again needs the request. Only a call that is still waiting can do without.
      if (!call || (call.run && !request)) continue;
      if (request) yield callEvent(call, request);
      const result = decodeResult(output, call.kind, call.run ?? { exitCode: null, flagged: false });
      yield { type: "result", call: id, ...result, at: call.run?.end ?? span.start };
      call.complete = true;
    }
  }

  private find(trace: string, id: string): KnownCall | undefined {
    return this.known.findLast((call) => call.id === id && call.trace === trace);
  }

  /** A tool span with no call id runs the oldest waiting request for its tool, if there is one. */
  private idFor(span: Span, tool: string, trace: string): string {
    const hash = contentId("tool", tool);
    const calls = this.known.filter((call) => call.trace === trace && call.tool === hash);
    const call = calls.find(({ run }) => run?.span === span.id) ?? calls.find(({ run, complete }) => !run && !complete);
    return call?.id ?? span.id;
  }

  private add(id: string, { tool, kind }: CallRequest, { trace, reply }: CallContext, start: number): KnownCall {
    const repeat = (this.find(trace, id)?.repeat ?? -1) + 1;
    const call = {
      trace,
      id,
      repeat,
      tool: contentId("tool", tool),
      kind,
      reply,
      start,
      until: start,
      run: null,
      complete: false,
    };
    if (this.known.push(call) > MAX_CALLS) this.known.shift();
    return call;
  }
}

/** Every input repeats the conversation so far. Only the responses at its very end are new. */
export function newResponses(input: readonly Message[]): Message["responses"] {
  const start = input.findLastIndex(({ responses }) => responses.length === 0) + 1;
  return input.slice(start).flatMap(({ responses }) => responses);
}

/** A tool that reports an exit code runs commands, whatever it is called. */
function requestOf(tool: string, args: unknown, directory: string | null, hasExitCode: boolean): CallRequest {
  const request = describeCall(tool, args, directory);
  return request.kind === "other" && hasExitCode ? { ...describeCall("shell", args, directory), tool } : request;
}

function callEvent({ id, trace, repeat, reply, start }: KnownCall, request: CallRequest): TranscriptEvent {
  return { type: "call", id, scope: `${trace}#${repeat}`, reply, ...request, at: start };
}

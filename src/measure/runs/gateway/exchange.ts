import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { createParser } from "eventsource-parser";
import { messageOf } from "../../../core/model/errors.js";
import { asObjects, type JsonObject, parseObject } from "../../../core/model/json.js";
import { safeExcerpt } from "../../../core/redact/excerpt.js";
import { errorIn, isLastEvent, usageIn } from "./apis.js";
import { type Outgoing, passedOn, type Upstream, wasNeverSent } from "./upstream.js";

const MAX_ERROR_LENGTH = 300;

/** How one request went. */
export interface Exchange {
  /** Null if no answer began. */
  readonly status: number | null;
  readonly usage: JsonObject;
  /** False if the endpoint may charge for more than `usage` says. */
  readonly isFinal: boolean;
  /** The endpoint's failure. That the agent hung up is none. */
  readonly trouble: string | null;
  /** If the agent hung up or was ended: for how long the endpoint had then been silent. */
  readonly abandonedAfterMs: number | null;
}

export function isSuccess(status: number | null): boolean {
  return status !== null && status >= 200 && status < 300;
}

/** Sends a request, and passes the answer on as it arrives. The caller ends `response`, once it has counted the cost. */
export async function exchange(upstream: Upstream, outgoing: Outgoing, response: ServerResponse): Promise<Exchange> {
  const failure = (what: string, said: string): string =>
    `${upstream.origin} ${what}: ${safeExcerpt(upstream.withoutKey(said), MAX_ERROR_LENGTH)}`;
  let [status, heardAt]: [number | null, number] = [null, performance.now()];
  let reader = new ReplyReader(false);
  try {
    const answer = await upstream.send(outgoing);
    status = answer.statusCode ?? 502;
    if (!isSuccess(status)) {
      const trouble = failure(`answered ${status}`, await passOnError(upstream, answer, response));
      return { status, usage: {}, isFinal: true, trouble, abandonedAfterMs: null };
    }
    reader = new ReplyReader(answer.headers["content-type"]?.includes("event-stream") ?? false);
    response.writeHead(status, passedOn(answer.headers));
    for await (const bytes of answer) {
      heardAt = performance.now();
      reader.feed(bytes);
      response.write(bytes);
    }
    reader.end();
    return {
      status,
      usage: reader.usage,
      isFinal: hasFinalUsage(reader),
      trouble: reader.error && failure("failed", reader.error),
      abandonedAfterMs: null,
    };
  } catch (error) {
    const { usage } = reader;
    const isFinal = hasFinalUsage(reader) || wasNeverSent(error);
    // A client may hang up as soon as it has read the last event, whether that is an error or not.
    if (outgoing.signal.aborted) {
      const trouble = reader.error && failure("failed", reader.error);
      return { status, usage, isFinal, trouble, abandonedAfterMs: performance.now() - heardAt };
    }
    response.destroy();
    const trouble = failure(status === null ? "did not answer" : "broke off", messageOf(error));
    return { status, usage, isFinal, trouble, abandonedAfterMs: null };
  }
}

function hasFinalUsage({ hasEnded, usage }: ReplyReader): boolean {
  return hasEnded && Object.keys(usage).length > 0;
}

/** Gives what the error says. */
async function passOnError(upstream: Upstream, answer: IncomingMessage, response: ServerResponse): Promise<string> {
  const body = upstream.withoutKey(await text(answer));
  response.writeHead(answer.statusCode ?? 502, passedOn(answer.headers)).write(body);
  return errorIn(parseObject(body) ?? {}) ?? body;
}

/** Reads the usage and any error out of a reply as it passes, whether it is a stream of events or one document. */
export class ReplyReader {
  usage: JsonObject = {};
  error: string | null = null;
  hasEnded = false;
  private document = "";
  private readonly decoder = new TextDecoder();
  private readonly events = createParser({ onEvent: ({ data }) => this.take(data) });

  constructor(private readonly isStream: boolean) {}

  feed(bytes: Uint8Array): void {
    const text = this.decoder.decode(bytes, { stream: true });
    if (this.isStream) this.events.feed(text);
    else this.document += text;
  }

  end(): void {
    // Not every server ends its last event with a blank line.
    if (this.isStream) this.events.feed("\n\n");
    else this.take(this.document);
    this.hasEnded ||= !this.isStream;
  }

  /** Unless asked for events, Gemini streams one list. */
  private take(json: string): void {
    this.hasEnded ||= json === "[DONE]";
    for (const event of asObjects([parseObject(`{"all": ${json}}`)?.all].flat())) {
      this.usage = { ...this.usage, ...usageIn(event) };
      this.hasEnded ||= isLastEvent(event);
      this.error = errorIn(event) ?? this.error;
    }
  }
}

import { text as textOf } from "node:stream/consumers";
import pRetry from "p-retry";
import { FlywheelError, messageOf, systemCodeOf } from "../../model/errors.js";
import { asObject, asObjects, type JsonObject, parseObject } from "../../model/json.js";
import { NO_TOKENS } from "../../model/run.js";
import { safeExcerpt } from "../../redact/excerpt.js";
import { type Charged, errorIn, routeOf, usageIn } from "../gateway/apis.js";
import { KEY_VARIABLE, type Upstream } from "../gateway/upstream.js";

const PATH = new URL("http://model/v1/chat/completions");
const RETRIES = 3;
/** Some servers refuse a request for having these, and the agent can do without them. */
const OPTIONAL = [
  ["tools", /\btool/i],
  ["seed", /\bseed\b/i],
] as const;

/** The endpoint failed, which says nothing about the task. `status` is null if it did not answer. */
export class ChatFailure extends Error {
  constructor(
    message: string,
    readonly status: number | null,
  ) {
    super(message);
  }
}

export interface ChatReply {
  readonly message: JsonObject;
  readonly charged: Charged;
}

/** One run's line to a server of OpenAI's Chat Completions. */
export class Chat {
  private readonly refused = new Set<string>();

  constructor(
    private readonly upstream: Upstream,
    private readonly signal: AbortSignal,
  ) {}

  /** Throws a `ChatFailure`, or a `FlywheelError` if every run would fail in the same way. */
  async complete(request: JsonObject): Promise<ChatReply> {
    const body = Object.fromEntries(Object.entries(request).filter(([field]) => !this.refused.has(field)));
    try {
      return await pRetry(() => this.post(body), { retries: RETRIES, signal: this.signal, shouldRetry: isPassing });
    } catch (error) {
      if (this.signal.aborted) throw new ChatFailure("The run was stopped.", null);
      if (!(error instanceof ChatFailure)) throw error;
      const [field] = OPTIONAL.find(([name, named]) => name in body && named.test(error.message)) ?? [];
      if (field === undefined || ![400, 422, 500].includes(error.status ?? 0)) throw explained(error);
      this.refused.add(field);
      return this.complete(request);
    }
  }

  private async post(request: JsonObject): Promise<ChatReply> {
    const { status, text } = await this.exchange(Buffer.from(JSON.stringify(request)));
    const answer = parseObject(text) ?? {};
    const message = asObjects(answer.choices)[0]?.message;
    if (status === 200 && message) return { message: asObject(message), charged: chargedFor(answer) };
    const said = safeExcerpt(this.upstream.withoutKey(errorIn(answer) ?? text), 300);
    const what = status === 200 ? "answered with no completion" : `answered ${status}`;
    throw new ChatFailure(`${this.upstream.origin} ${what}. ${said}`.trim(), status);
  }

  private async exchange(body: Buffer): Promise<{ status: number; text: string }> {
    const { upstream, signal } = this;
    const headers = { "content-type": "application/json" };
    try {
      const response = await upstream.send({ vendor: "openai", url: PATH, headers, body, signal });
      return { status: response.statusCode ?? 0, text: await textOf(response) };
    } catch (error) {
      throw new ChatFailure(`${upstream.origin} did not answer: ${systemCodeOf(error) ?? messageOf(error)}.`, null);
    }
  }
}

function chargedFor(answer: JsonObject): Charged {
  return routeOf(PATH.pathname)?.charged?.(usageIn(answer)) ?? NO_TOKENS;
}

function isPassing(error: Error): boolean {
  if (!(error instanceof ChatFailure)) return false;
  return error.status === null || error.status === 408 || error.status === 429 || error.status > 500;
}

function explained(failure: ChatFailure): Error {
  const { status, message } = failure;
  if (status === 401 || status === 403) return new FlywheelError("unavailable", message, `Check ${KEY_VARIABLE}.`);
  if (status === 404) return new FlywheelError("unavailable", message, "Check --agent-url and --agent-model.");
  return failure;
}

import { text as textOf } from "node:stream/consumers";
import pRetry from "p-retry";
import { FlywheelError, messageOf, systemCodeOf } from "../../../core/model/errors.js";
import { asObject, asObjects, type JsonObject, parseObject } from "../../../core/model/json.js";
import type { Charged } from "../../../core/model/prices.js";
import { NO_TOKENS } from "../../../core/model/run.js";
import { safeExcerpt } from "../../../core/redact/excerpt.js";
import { CHAT, errorIn, usageIn } from "../gateway/apis.js";
import type { Meter, MeterLimit, Permit } from "../gateway/meter.js";
import { KEY_VARIABLE, type Upstream, wasNeverSent } from "../gateway/upstream.js";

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

/** One run's client for OpenAI's Chat Completions API. */
export class Chat {
  private readonly refused = new Set<string>();

  constructor(
    private readonly upstream: Upstream,
    private readonly meter: Meter,
    private readonly signal: AbortSignal,
  ) {}

  /** Throws a `ChatFailure`, or a `FlywheelError` if every run would fail in the same way. */
  async complete(request: JsonObject): Promise<ChatReply | MeterLimit> {
    const body = Object.fromEntries(Object.entries(request).filter(([field]) => !this.refused.has(field)));
    try {
      return await pRetry(() => this.post(body), { retries: RETRIES, signal: this.signal, shouldRetry: isTransient });
    } catch (error) {
      if (this.signal.aborted) throw new ChatFailure("The run was stopped.", null);
      if (!(error instanceof ChatFailure)) throw error;
      const [field] = OPTIONAL.find(([name, named]) => name in body && named.test(error.message)) ?? [];
      if (field === undefined || ![400, 422, 500].includes(error.status ?? 0)) throw explained(error);
      this.refused.add(field);
      return this.complete(request);
    }
  }

  /** Each try is a request of its own to the meter, since each may be charged. */
  private async post(json: JsonObject): Promise<ChatReply | MeterLimit> {
    const request = { route: CHAT, model: String(json.model), json, isVendor: this.upstream.isVendor };
    const permit = await this.meter.admit(request, this.signal);
    if (typeof permit === "string") return permit;
    const { status, text } = await this.exchange(permit);
    const answer = parseObject(text) ?? {};
    const [message, usage] = [asObjects(answer.choices)[0]?.message, usageIn(answer)];
    const charged = CHAT.charged?.(usage) ?? NO_TOKENS;
    const isFinal = status !== 200 || Object.keys(usage).length > 0;
    permit.settle({ charged: status === 200 ? charged : null, isFinal, isTurn: status === 200 && Boolean(message) });
    if (status === 200 && message) return this.meter.wasShortened ? "dollars" : { message: asObject(message), charged };
    const said = safeExcerpt(this.upstream.withoutKey(errorIn(answer) ?? text), 300);
    const what = status === 200 ? "answered with no completion" : `answered ${status}`;
    throw new ChatFailure(`${this.upstream.origin} ${what}. ${said}`.trim(), status);
  }

  private async exchange(permit: Permit): Promise<{ status: number; text: string }> {
    const { upstream, signal } = this;
    const body = Buffer.from(JSON.stringify(permit.json));
    const headers = { "content-type": "application/json" };
    try {
      const response = await upstream.send({ vendor: "openai", url: PATH, headers, body, signal });
      return { status: response.statusCode ?? 0, text: await textOf(response) };
    } catch (error) {
      permit.settle({ charged: null, isFinal: wasNeverSent(error), isTurn: false });
      throw new ChatFailure(`${upstream.origin} did not answer: ${systemCodeOf(error) ?? messageOf(error)}.`, null);
    }
  }
}

function isTransient(error: Error): boolean {
  if (!(error instanceof ChatFailure)) return false;
  return error.status === null || error.status === 408 || error.status === 429 || error.status > 500;
}

function explained(failure: ChatFailure): Error {
  const { status, message } = failure;
  if (status === 401 || status === 403) return new FlywheelError("unavailable", message, `Check ${KEY_VARIABLE}.`);
  if (status === 404) return new FlywheelError("unavailable", message, "Check --agent-url and --agent-model.");
  return failure;
}

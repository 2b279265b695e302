import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { FlywheelError, messageOf } from "../../../core/model/errors.js";
import { type JsonObject, parseObject } from "../../../core/model/json.js";
import type { Charged } from "../../../core/model/prices.js";
import type { RunJob } from "../../../core/model/run.js";
import type { DollarBudget } from "../budget.js";
import { hostedWorkIn, modelOf, type Route, routeOf } from "./apis.js";
import { isPremium, valuesIn } from "./bounds.js";
import { type Exchange, exchange, isSuccess } from "./exchange.js";
import { Meter } from "./meter.js";
import { KEY_VARIABLE, type Outgoing, type Upstream } from "./upstream.js";

const BYTES_PER_TOKEN = 4;
/** How long a client gets to finish its transcript once the gateway has stopped. */
const GRACE_MS = 5_000;
const MAX_REQUEST_MIB = 64;

/** Why the gateway forwards nothing more. An error would be the same for every run. */
export type GatewayStop = "turns" | "dollars" | FlywheelError;

interface ModelRequest extends Omit<Outgoing, "signal"> {
  readonly route: Route;
  readonly model: string;
  readonly json: JsonObject;
}

/** All that an agent can reach from its sandbox. It forwards one run's model requests, adds the key and keeps count. */
export class Gateway {
  /** What the agent has in place of the key. It is good for this run alone. */
  readonly dummyKey = `flywheel-${randomBytes(16).toString("hex")}`;
  readonly meter: Meter;
  /** Those of the delivery's `watchFor` that have not yet been in a request. */
  private unseen: readonly string[];
  stop: GatewayStop | null = null;
  /** The latest request for a reply that has come to an end. */
  latest: Exchange | null = null;
  private readonly overdue = new AbortController();
  private readonly handling = new Set<Promise<void>>();
  private readonly server = createServer((request, response) => {
    const handled = this.handle(request, response).finally(() => this.handling.delete(handled));
    this.handling.add(handled);
  });

  constructor(
    private readonly job: Pick<RunJob, "agent" | "limits" | "delivery">,
    readonly upstream: Upstream | null,
    dollars: DollarBudget | null,
  ) {
    this.meter = new Meter(job.limits, job.agent.price, dollars);
    this.unseen = job.delivery.watchFor;
  }

  get seen(): string[] {
    return this.job.delivery.watchFor.filter((text) => !this.unseen.includes(text));
  }

  /** Aborted if the agent is still there a little after the gateway has stopped. */
  get signal(): AbortSignal {
    return this.overdue.signal;
  }

  async listen(socket: string): Promise<void> {
    await once(this.server.listen(socket), "listening");
  }

  /** Afterwards the meter holds everything, a reply that was cut short included. */
  async close(): Promise<void> {
    this.server.close().closeAllConnections();
    await Promise.all(this.handling);
  }

  private async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const hangUp = new AbortController();
    response.on("close", () => hangUp.abort());
    try {
      await this.forward(await readRequest(request, this.dummyKey), response, hangUp.signal);
      response.end();
    } catch (error) {
      const status = error instanceof RequestRefused ? error.status : 500;
      const said = { type: "flywheel_gateway", code: status, message: messageOf(error) };
      if (!response.headersSent) response.writeHead(status, { "content-type": "application/json" });
      response.end(JSON.stringify({ type: "error", error: said }));
    }
  }

  private async forward(request: ModelRequest, response: ServerResponse, signal: AbortSignal): Promise<void> {
    const { upstream } = this;
    if (this.stop || !upstream) throw this.halt(this.stop ?? noAddress());
    if (!request.route.charged) return void (await exchange(upstream, { ...request, signal }, response));
    const permit = await this.meter.admit({ ...request, isVendor: upstream.isVendor }, signal);
    if (permit === "stopped") return;
    if (typeof permit === "string") throw this.halt(permit === "price" ? noPrice(request) : permit);

    const body = permit.json === request.json ? request.body : Buffer.from(JSON.stringify(permit.json));
    const ended = await exchange(upstream, { ...request, body, signal }, response);
    this.latest = ended;
    const isTurn = isSuccess(ended.status) && ended.trouble === null;
    permit.settle({ charged: chargedFor(request, ended), isFinal: ended.isFinal, isTurn });
    if (this.meter.wasShortened) this.halt("dollars");
    if (isSuccess(ended.status)) this.unseen = absentFrom(request.json, this.unseen);
    if (isKeyRefused(ended)) this.halt(wrongKey(ended));
  }

  private halt(stop: GatewayStop): RequestRefused {
    if (this.stop === null) setTimeout(() => this.overdue.abort(), GRACE_MS).unref();
    this.stop ??= stop;
    return new RequestRefused(400, typeof stop === "string" ? `This run is out of ${stop}.` : stop.message);
  }
}

/** A reply that broke off before its figures came is still paid for, so its input is estimated. */
function chargedFor({ route, body }: ModelRequest, { status, usage }: Exchange): Charged | null {
  if (route.charged && Object.keys(usage).length > 0) return route.charged(usage);
  return isSuccess(status) ? { input: Math.ceil(body.length / BYTES_PER_TOKEN), cached: 0, output: 0 } : null;
}

/** Google answers 400 to a wrong key. */
function isKeyRefused({ status, trouble }: Exchange): boolean {
  return status === 401 || (status === 400 && /\bAPI key (?:not valid|expired)/.test(trouble ?? ""));
}

function wrongKey({ trouble }: Exchange): FlywheelError {
  return new FlywheelError("unavailable", `The key for trials was refused. ${trouble}`, `Check ${KEY_VARIABLE}.`);
}

function noAddress(): FlywheelError {
  const message = "The agent's command asked for a model, and Flywheel does not know whose.";
  return new FlywheelError("bad_input", message, "Name the endpoint with --agent-url.");
}

function noPrice({ model, json }: ModelRequest): FlywheelError {
  const tier = isPremium(json) ? " for the tier, the cache or the audio asked for" : "";
  const message = `The price of ${model || "this model"}${tier} is not known, so a limit in dollars cannot be kept.`;
  return new FlywheelError("bad_input", message, "Give it with --price INPUT,OUTPUT in dollars for a million tokens.");
}

/** The texts that the request does not hold. Clients indent and re-wrap what they load, so spacing is ignored. */
function absentFrom(request: JsonObject, texts: readonly string[]): string[] {
  if (texts.length === 0) return [];
  const evenlySpaced = (text: string): string => text.replace(/\s+/g, " ").trim();
  const strings = valuesIn(request).flatMap((value) => (typeof value === "string" ? evenlySpaced(value) : []));
  const holds = (wanted: string): boolean => strings.some((each) => each.includes(wanted));
  return texts.filter((text) => !holds(evenlySpaced(text)));
}

/** Why a request is not forwarded, as the agent is told. */
class RequestRefused extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Throws a `RequestRefused` for anything but a request to a model that carries the run's own dummy key. */
async function readRequest(request: IncomingMessage, dummyKey: string): Promise<ModelRequest> {
  const { method, url: target = "", headers } = request;
  const route = method === "POST" ? routeOf(target.replace(/\?.*/, "")) : null;
  if (!route) throw new RequestRefused(404, "Only requests to a model are forwarded.");
  const url = new URL(target, "http://gateway");
  const keys = [headers.authorization, headers["x-api-key"], headers["x-goog-api-key"], url.searchParams.get("key")];
  if (!keys.some((key) => key?.includes(dummyKey))) throw new RequestRefused(401, "Use the key in the environment.");

  const sent = await buffer(limited(request));
  const json = parseObject(sent.toString());
  if (!json) throw new RequestRefused(400, "The request is not an uncompressed JSON object.");
  const hosted = hostedWorkIn(json);
  if (hosted) throw new RequestRefused(400, `The agent may reach only its model, and "${hosted}" would go further.`);
  const amended = route.askingForUsage?.(json) ?? json;
  const body = amended === json ? sent : Buffer.from(JSON.stringify(amended));
  return { route, vendor: route.vendor, model: modelOf(route, url.pathname, json), url, headers, json: amended, body };
}

async function* limited(request: IncomingMessage): AsyncIterable<Buffer> {
  let size = 0;
  for await (const bytes of request.iterator({ destroyOnReturn: false })) {
    size += bytes.length;
    if (size > MAX_REQUEST_MIB * 2 ** 20) throw new RequestRefused(413, `The request is over ${MAX_REQUEST_MIB} MiB.`);
    yield bytes;
  }
}

import type { IncomingMessage } from "node:http";
import { buffer } from "node:stream/consumers";
import { type JsonObject, parseObject } from "../../../core/model/json.js";
import { hostedWorkIn, modelOf, type Route, routeOf } from "./apis.js";
import type { Outgoing } from "./upstream.js";

const MAX_REQUEST_MIB = 64;

export interface ModelRequest extends Omit<Outgoing, "signal"> {
  readonly route: Route;
  readonly model: string;
  readonly json: JsonObject;
}

/** Why a request is not forwarded, as the agent is told. */
export class RequestRefused extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Throws a `RequestRefused` for anything but a request to a model that carries the run's own dummy key. */
export async function readRequest(request: IncomingMessage, dummyKey: string): Promise<ModelRequest> {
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

import { unescape as decode } from "node:querystring";
import type * as IORedis from "ioredis";
import { FlywheelError, messageOf } from "../../../core/model/errors.js";
import { requireExtra } from "../../../platform/system/package.js";

const ANSWER_WITHIN_MS = 10_000;
const RECONNECT_AFTER_MS = 1_000;
/** A coordinator rides out so many reconnections. A worker waits for as long as it takes. */
const COORDINATOR_RETRIES = 30;

export interface Connection {
  readonly redis: IORedis.Redis;
  /** The address without its user, password and query: the only form that is ever shown. */
  readonly shown: string;
  /** Also keeps the copies that BullMQ has made of the connection from trying again. */
  close(): void;
}

export async function connectToRedis(address: string, role: "coordinator" | "worker"): Promise<Connection> {
  const { shown, options } = parseAddress(address);
  const { Redis } = requireExtra<typeof IORedis>("ioredis");
  let reconnects = false;
  const redis = new Redis({
    ...options,
    lazyConnect: true,
    connectTimeout: ANSWER_WITHIN_MS,
    retryStrategy: () => (reconnects ? RECONNECT_AFTER_MS : null),
    ...(role === "worker"
      ? { maxRetriesPerRequest: null }
      : { maxRetriesPerRequest: COORDINATOR_RETRIES, commandTimeout: 4 * COORDINATOR_RETRIES * RECONNECT_AFTER_MS }),
  });
  const close = (): void => {
    reconnects = false;
    redis.disconnect();
  };
  // The event has the cause, where `connect` only says that the connection closed. Later faults reach their commands.
  const failed = new Promise<never>((_resolve, reject) => redis.on("error", reject));
  const timer = setTimeout(() => redis.emit("error", new Error("it does not answer")), ANSWER_WITHIN_MS);
  try {
    await Promise.race([failed, redis.connect().then(() => redis.ping())]);
    reconnects = true;
    return { redis, shown, close };
  } catch (error) {
    close();
    throw redisFailure(shown, error);
  } finally {
    clearTimeout(timer);
  }
}

/** The error is not kept as the cause: that of a failed log-in holds the password. */
export function redisFailure(shown: string, error: unknown): FlywheelError {
  const wasLost = error instanceof Error && error.name === "MaxRetriesPerRequestError";
  const cause = wasLost
    ? "the connection was lost"
    : messageOf(error instanceof AggregateError ? error.errors[0] : error);
  const remedy = /WRONGPASS|NOAUTH/.test(cause)
    ? "Give the right password, as in redis://:PASSWORD@HOST:6379."
    : "Check the address and that Redis is running, then run the same command again.";
  return new FlywheelError("unavailable", `Cannot use Redis at ${shown} (${cause.replace(/\.$/, "")}).`, remedy);
}

function parseAddress(address: string): { shown: string; options: IORedis.RedisOptions } {
  const url = URL.canParse(address) ? new URL(address) : null;
  // Anything more after the host means a password that was not escaped, of which a part would be taken for the host.
  const isWhole = url && /^(?:\/\d*)?$/.test(url.pathname + url.search + url.hash);
  if (!url || !isWhole || !/^rediss?:$/.test(url.protocol) || url.hostname === "") {
    const remedy =
      "Give redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE], or rediss:// for TLS. Percent-encode the password.";
    throw new FlywheelError("bad_input", "The queue's address is not a Redis URL.", remedy);
  }
  return {
    shown: `${url.protocol}//${url.host}${url.pathname}`,
    options: {
      host: url.hostname.replace(/^\[|\]$/g, ""),
      port: Number(url.port || 6379),
      db: Number(url.pathname.slice(1)),
      username: decode(url.username) || undefined,
      password: decode(url.password) || undefined,
      tls: url.protocol === "rediss:" ? {} : undefined,
    },
  };
}

import type * as Sdk from "@daytona/sdk";
import { FlywheelError, messageOf } from "../../../core/model/errors.js";
import type { Machine } from "../../../core/model/machine.js";
import { requireExtra } from "../../system/package.js";

const HOSTED = "https://app.daytona.io/api";
const REQUEST_SECONDS = 60;
const START_SECONDS = 120;
const TRANSFER_SECONDS = 600;

/** Daytona itself deletes an instance that has heard nothing for this long, as after a `kill -9` here. */
export const ABANDONED_AFTER_MINUTES = 15;

/** One of Daytona's sandboxes: a computer that keeps its state until it is deleted. */
export interface Instance {
  readonly name: string;
  /** Each source is a file's content, or its path on this machine. */
  upload(files: readonly { source: Buffer | string; destination: string }[]): Promise<void>;
  download(source: string, destination: string): Promise<void>;
  /** Gives what the command printed. */
  execute(command: string, seconds: number): Promise<string>;
  keepAlive(): Promise<void>;
}

/** All that we ask of Daytona. A `FlywheelError` is a refusal that will not pass; any other error is worth a retry. */
export interface Service {
  readonly address: string;
  create(name: string): Promise<Instance>;
  /** Goes by name, which is known even when the answer to `create` was lost. There need be no such instance. */
  delete(name: string): Promise<void>;
}

export function connectToDaytona({ env }: Machine): Service {
  const sdk = requireExtra<typeof Sdk>("@daytona/sdk");
  if (!env.DAYTONA_API_KEY)
    throw new FlywheelError("unavailable", "There is no key for Daytona.", "Set DAYTONA_API_KEY.");
  const apiUrl = env.DAYTONA_API_URL || HOSTED;
  if (!/^https?:\/\//.test(apiUrl) || !URL.canParse(apiUrl))
    throw new FlywheelError("bad_input", "DAYTONA_API_URL is not a web address.", `Give one such as ${HOSTED}.`);
  const client = withoutTelemetry(
    () =>
      new sdk.Daytona({
        apiKey: env.DAYTONA_API_KEY,
        apiUrl,
        target: env.DAYTONA_TARGET,
        requestTimeoutMs: REQUEST_SECONDS * 1000,
        // The alternative is a websocket, which would keep this process alive.
        useDeprecatedPolling: true,
      }),
  );
  const statusOf = (error: unknown): number | undefined =>
    error instanceof sdk.DaytonaError ? error.statusCode : undefined;

  const address = new URL(apiUrl).origin;
  let wasReached = false;

  return {
    address,
    async create(name) {
      const settings = {
        name,
        snapshot: env.FLYWHEEL_DAYTONA_SNAPSHOT || undefined,
        labels: { "created-by": "flywheel" },
        public: false,
        networkBlockAll: true,
        autoStopInterval: ABANDONED_AFTER_MINUTES,
        autoDeleteInterval: 0,
      };
      const sandbox = await client.create(settings, { timeout: START_SECONDS }).catch((error: unknown) => {
        throw refusalError(statusOf(error), error) ?? (wasReached ? null : unreachableError(address, error)) ?? error;
      });
      wasReached = true;
      if (!sandbox.networkBlockAll) {
        const remedy = "Let the organisation's sandboxes block all network access, or use the local sandbox.";
        throw new FlywheelError("unavailable", "Daytona made a sandbox whose network is open.", remedy);
      }
      return instanceOf(name, sandbox);
    },
    async delete(name) {
      try {
        await (await client.get(name)).delete(REQUEST_SECONDS);
      } catch (error) {
        if (statusOf(error) !== 404) throw error;
      }
    },
  };
}

function instanceOf(name: string, sandbox: Sdk.Sandbox): Instance {
  return {
    name,
    upload: (files) => sandbox.fs.uploadFiles([...files], TRANSFER_SECONDS),
    download: (source, destination) => sandbox.fs.downloadFile(source, destination, TRANSFER_SECONDS),
    execute: async (command, seconds) => (await sandbox.process.executeCommand(command, "/", {}, seconds)).result,
    keepAlive: () => sandbox.refreshActivity(),
  };
}

function refusalError(status: number | undefined, cause: unknown): FlywheelError | null {
  if (status === undefined || ![400, 401, 403, 404, 422].includes(status)) return null;
  const remedy =
    status === 401
      ? "Check DAYTONA_API_KEY."
      : "Check the key's permissions, the organisation's quota against --concurrency, and FLYWHEEL_DAYTONA_SNAPSHOT.";
  return new FlywheelError("unavailable", `Daytona refused to make a sandbox (${messageOf(cause)}).`, remedy, {
    cause,
  });
}

/** For a server that cannot be reached. The SDK has already tried three times. */
function unreachableError(address: string, cause: unknown): FlywheelError | null {
  if (!/\b(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ENETUNREACH)\b/.test(messageOf(cause))) return null;
  const message = `Cannot reach Daytona at ${address} (${messageOf(cause)}).`;
  return new FlywheelError("unavailable", message, "Check the network, and DAYTONA_API_URL if it is set.", { cause });
}

/** Whether a failed `create` is known to have made nothing. After any other failure, there may be an instance. */
export function isCertainRefusal(error: unknown): boolean {
  return error instanceof FlywheelError && error.cause !== undefined;
}

/** The SDK has no option against tracing, which a `.env` in the working folder can turn on. Only these outrank that. */
function withoutTelemetry<Result>(construct: () => Result): Result {
  const switches = ["DAYTONA_OTEL_ENABLED", "DAYTONA_EXPERIMENTAL_OTEL_ENABLED"];
  const before = switches.map((name) => [name, process.env[name]] as const);
  for (const name of switches) process.env[name] = "false";
  try {
    return construct();
  } finally {
    for (const [name, value] of before) {
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
    }
  }
}

import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { FlywheelError } from "../../../core/model/errors.js";
import { isWithin } from "../../../core/model/paths.js";
import { type Crash, OUT_OF_MONEY } from "../../../core/model/run.js";
import { safeExcerpt } from "../../../core/redact/excerpt.js";
import { quoted } from "../../../core/shell/quote.js";
import { exceededLimit, type SandboxOutcome } from "../../../platform/sandbox/sandbox.js";
import { withScratchFolder } from "../../../platform/system/scratch.js";
import { clientOfDriver, type DriverContext, type DriverResult } from "../driver.js";
import { Gateway } from "../gateway/gateway.js";
import { HELD_UP } from "../gateway/meter.js";
import { KEY_VARIABLE, upstreamOf } from "../gateway/upstream.js";
import { overwriteOf } from "../sandbox-workspace.js";
import { hookHasRun, withGuards } from "./guards.js";
import { clientLauncher, commandLauncher, inHome, type Launcher, PROMPT_FILE, promptOf } from "./launchers.js";
import { readRunCalls } from "./transcript.js";

const MAX_TRANSCRIPT_BYTES = 256 * 2 ** 20;
const MAX_ERROR_LENGTH = 500;
/** How a shell says that it found no such program, or could not start it. */
const NOT_STARTED = [126, 127];
/** The key may not use this model, or there is no such model or path. */
const NOT_SERVED = [403, 404];

type RunEnd = { readonly status: "finished" | "cut_off" } | Crash;

interface EndedRun {
  readonly name: string;
  readonly outcome: SandboxOutcome;
  readonly gateway: Pick<Gateway, "stop" | "latest" | "meter">;
  readonly timeoutMs: number;
}

/** Lets a client's CLI, or the user's own command, work behind a gateway of its own, and reads what it did. */
export function clientDriver(context: DriverContext): Promise<DriverResult> {
  const { job, workspace, machine, dollars } = context;
  const client = clientOfDriver(job.agent.driver);
  const launcher = client ? clientLauncher(client, context) : commandLauncher(context);
  const gateway = new Gateway(job, upstreamOf(job.agent.baseUrl, launcher.vendor, machine), dollars);
  return withScratchFolder(async (scratch) => {
    const socket = join(scratch, "gateway");
    await gateway.listen(socket);
    const outcome = await runInSandbox(launcher, context, gateway, socket).finally(() => gateway.close());

    const ending = endingOf({ name: launcher.name, outcome, gateway, timeoutMs: job.limits.timeoutMs });
    const written = workspace.written();
    const files = written.flatMap(({ path, kept }) =>
      launcher.transcriptPaths.some((folder) => isWithin(folder, path)) ? kept : [],
    );
    const { tokens, replies } = gateway.meter;
    const used = { tokens, usd: gateway.meter.usd ?? readReportedCost(launcher, files, job.task.history) };
    if (ending.status === "crashed") return { ...ending, ...used };

    const calls = readRunCalls(files, context, scratch);
    if (launcher.mustLeaveTranscript && (calls === null || replies === 0)) {
      const reason = `${launcher.name} ${calls ? "never had a reply from its model" : "left no transcript"}`;
      return { status: "crashed", reason, ...used };
    }
    return { ...ending, ...used, calls: calls ?? [], seen: gateway.seen, guarded: hookHasRun(workspace, written) };
  });
}

/** The cost that the client reports, for a model with no list price. A resumed session's includes its history's. */
function readReportedCost({ costIn }: Launcher, transcripts: readonly string[], history = ""): number | null {
  if (!costIn) return null;
  const totals = transcripts
    .filter((path) => statSync(path).size <= MAX_TRANSCRIPT_BYTES)
    .flatMap((path) => costIn(readFileSync(path, "utf8")) ?? []);
  const cost = Math.max(...totals) - (costIn(history) ?? 0);
  return cost > 0 ? cost : null;
}

async function runInSandbox(
  launcher: Launcher,
  { job, workspace, machine }: DriverContext,
  gateway: Gateway,
  socket: string,
): Promise<SandboxOutcome> {
  const port = await findFreePort();
  const launch = launcher.launch({
    address: `http://127.0.0.1:${port}`,
    key: gateway.dummyKey,
    isSubscription: gateway.upstream?.hasSubscriptionToken ?? false,
    model: job.agent.model,
    history: job.task.history,
  });
  const { files, tools } = withGuards(launch, job.delivery.guards, launcher.hooked, workspace, machine);
  return workspace.step({
    command: `exec < ${quoted(inHome(workspace, PROMPT_FILE))}\n${launch.command}`,
    timeoutMs: job.limits.timeoutMs,
    files: [...files, { path: PROMPT_FILE, text: promptOf(job) }].map((file) =>
      overwriteOf(file, workspace.root, workspace.home),
    ),
    env: launch.env,
    tools,
    endpoint: { socket, port },
    signal: gateway.signal,
  });
}

/** On macOS a sandbox has no network of its own, so runs side by side need different ports. */
async function findFreePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

/** How a run ended. An end that the agent caused counts as a result. One that the harness caused is a crash. */
export function endingOf({ name, outcome, gateway: { stop, latest, meter }, timeoutMs }: EndedRun): RunEnd {
  const crashed = (reason: string): RunEnd => ({ status: "crashed", reason });
  if (stop instanceof FlywheelError) throw stop;
  if (stop === "dollars") return OUT_OF_MONEY;
  if (stop === "turns") return { status: "cut_off" };
  if (!outcome.ran && !exceededLimit(outcome)) return crashed(outcome.reason);
  if (latest?.trouble) {
    if (meter.replies > 0 || !NOT_SERVED.includes(latest.status ?? 0)) return crashed(latest.trouble);
    throw new FlywheelError("unavailable", latest.trouble, `Check --agent-model, --agent-url and ${KEY_VARIABLE}.`);
  }
  if (!outcome.ran) {
    if (meter.wasHeldUp) return crashed(HELD_UP);
    const silentMs = latest?.abandonedAfterMs ?? 0;
    const hasStalled = silentMs > timeoutMs / 2 || (latest !== null && meter.replies === 0);
    return hasStalled ? crashed("the model's endpoint stopped answering") : { status: "cut_off" };
  }
  if (outcome.exitCode === 0) return { status: "finished" };
  const said = safeExcerpt(outcome.output.trim(), MAX_ERROR_LENGTH);
  if (latest === null && NOT_STARTED.includes(outcome.exitCode)) {
    const remedy = "The sandbox shows only the workspace, the system's folders and the programs on the PATH.";
    throw new FlywheelError("unavailable", `${name} did not start in the sandbox: ${said}`, remedy);
  }
  return crashed(`${name} exited with ${outcome.exitCode}: ${said}`);
}

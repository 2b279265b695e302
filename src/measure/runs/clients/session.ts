import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { FlywheelError } from "../../../core/model/errors.js";
import { isWithin } from "../../../core/model/paths.js";
import type { DriverName } from "../../../core/model/run.js";
import { quoted } from "../../../core/shell/quote.js";
import type { SandboxOutcome } from "../../../platform/sandbox/sandbox.js";
import { withScratchFolder } from "../../../platform/system/scratch.js";
import { clientOfDriver, type Driver, type DriverContext, type DriverResult } from "../driver.js";
import { Gateway } from "../gateway/gateway.js";
import { upstreamOf } from "../gateway/upstream.js";
import { overwriteOf } from "../sandbox-workspace.js";
import { endingOf } from "./ending.js";
import { hookHasRun, withGuards } from "./guards.js";
import { clientLauncher, commandLauncher, inHome, type Launcher, PROMPT_FILE, promptOf } from "./launchers.js";
import { readRunCalls } from "./transcript.js";

const MAX_TRANSCRIPT_BYTES = 256 * 2 ** 20;

/** Whether it takes a task with a `history`, which must be in its own client's format. */
export function canResume(driver: DriverName): boolean {
  return clientOfDriver(driver)?.history !== undefined;
}

/** Runs a real agent: a client's CLI, or the user's own command. */
export const clientDriver: Driver = async (context) => {
  const { agent, task } = context.job;
  if (task.history !== undefined && !canResume(agent.driver)) {
    const message = `The ${agent.driver} driver cannot resume a recorded session.`;
    throw new FlywheelError("bad_input", message, "Use the client that recorded it.");
  }
  const client = clientOfDriver(agent.driver);
  return runAgent(client ? clientLauncher(client, context) : commandLauncher(context), context);
};

/** Lets an agent work in the workspace behind a gateway of its own, and reads what it did. */
export function runAgent(launcher: Launcher, context: DriverContext): Promise<DriverResult> {
  const { job, workspace, machine, dollars } = context;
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
    return {
      ...ending,
      ...used,
      calls: calls ?? [],
      seen: gateway.seen,
      guarded: hookHasRun(workspace, written),
    };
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

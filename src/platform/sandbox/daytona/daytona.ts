import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import pLimit, { type LimitFunction } from "p-limit";
import pRetry, { type Options } from "p-retry";
import { create, extract } from "tar";
import { FlywheelError, messageOf } from "../../../core/model/errors.js";
import { withScratchFolder } from "../../system/scratch.js";
import { stackOf } from "../layer.js";
import { DEFAULT_LIMITS, mebibytes } from "../limits.js";
import {
  type Layer,
  type Sandbox,
  type SandboxJob,
  type SandboxOutcome,
  type SandboxSettings,
  type SetupJob,
  STOPPED,
  sandboxFault,
} from "../sandbox.js";
import { findSecretPaths, isGitSettings } from "../secrets.js";
import { Instances } from "./instances.js";
import { MAX_TRANSFER_BYTES, type Patch, REMOVED, type RemoteJob, readReport, scriptFor, WRITTEN } from "./script.js";
import { connectToDaytona, type Instance } from "./service.js";

/** Time for the script to unpack and pack, on top of the command's own. */
const OVERHEAD_SECONDS = 300;

interface DaytonaOptions {
  /** The most instances that exist at once. */
  readonly concurrency: number;
  /** The wait before the first retry. It doubles. */
  readonly retryAfterMs?: number;
}

/**
 * Runs jobs on Daytona's computers. A layer is kept here, as the files that a command wrote and removed, so any
 * instance can be brought to its state and a failed one is simply replaced. A chain of layers stays on one instance, and
 * no instance serves two chains: an agent's run costs one creation, and its check another.
 */
export class Daytona implements Sandbox {
  readonly relocates = true;
  readonly #instances: Instances;
  readonly #limit: LimitFunction;
  readonly #retries: Options;
  readonly #closing = new AbortController();
  readonly #jobs = new Set<Promise<unknown>>();

  constructor(
    private readonly settings: SandboxSettings,
    { concurrency, retryAfterMs = 1000 }: DaytonaOptions,
  ) {
    this.#retries = { retries: 3, minTimeout: retryAfterMs, randomize: true };
    this.#instances = new Instances(connectToDaytona(settings.machine), concurrency, this.#retries);
    this.#limit = pLimit(concurrency);
  }

  run(job: SandboxJob): Promise<SandboxOutcome> {
    return this.#schedule(job, null);
  }

  async setUp(job: SetupJob): Promise<{ outcome: SandboxOutcome; layer: Layer }> {
    const folder = join(job.keepIn, "changes");
    const paths = [this.settings.machine.userHome, ...job.roots];
    const parts = paths.map((path, index) => ({ path, folder: join(folder, String(index)) }));
    const layer = { folder, parts, isCopy: false, below: job.base };
    if (job.network) return { outcome: sandboxFault("a Daytona sandbox is never given the network"), layer };
    return { outcome: await this.#schedule(job, layer), layer };
  }

  /** Ends the jobs that are still running, and deletes every instance. */
  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled(this.#jobs);
    await this.#instances.close();
  }

  async #schedule(job: SandboxJob, layer: Layer | null): Promise<SandboxOutcome> {
    if (job.endpoint || job.tools?.length) throw needsThisMachine();
    const signal = AbortSignal.any([this.#closing.signal, ...(job.signal ? [job.signal] : [])]);
    // The signal is not given to pRetry, which would return while an instance is still being made.
    const shouldRetry = (error: Error): boolean => !signal.aborted && !(error instanceof FlywheelError);
    const running = this.#limit(() =>
      pRetry(() => this.#attempt(job, layer, signal), { ...this.#retries, shouldRetry }),
    );
    this.#jobs.add(running);
    try {
      return await running;
    } catch (error) {
      if (error instanceof FlywheelError) throw error;
      return signal.aborted ? STOPPED : sandboxFault(`Daytona failed (${messageOf(error)})`);
    } finally {
      this.#jobs.delete(running);
    }
  }

  /** A command without a network can only have changed its instance, so it is safe to run it again on another. */
  async #attempt(job: SandboxJob, layer: Layer | null, signal: AbortSignal): Promise<SandboxOutcome> {
    signal.throwIfAborted();
    const resumed = job.base && this.#instances.resume(job.base);
    if (resumed) return this.#runOn(resumed, this.#remoteJob(job, layer, []), layer, signal);
    return withScratchFolder(async (scratch) => {
      const packed: Patch[] = [];
      for (const { path, folder } of foldersOf(job)) {
        const source = join(scratch, String(packed.length));
        if (!(await packFolder(folder, source, this.settings)))
          return sandboxFault(`${folder} holds more than ${mebibytes(MAX_TRANSFER_BYTES)}, too much to upload`);
        packed.push({ source, kind: WRITTEN, path });
      }
      const remote = this.#remoteJob(job, layer, [...packed, ...stackOf(job.base).flatMap(patchesOf)]);
      return this.#runOn(await this.#instances.create(), remote, layer, signal);
    });
  }

  #remoteJob(job: SandboxJob, layer: Layer | null, patches: readonly Patch[]): RemoteJob {
    return {
      job,
      inbox: `/var/tmp/flywheel-${randomUUID()}`,
      home: this.settings.machine.userHome,
      limits: { ...DEFAULT_LIMITS, ...this.settings.limits },
      patches,
      parts: layer?.parts.map(({ path }) => path) ?? [],
    };
  }

  async #runOn(
    instance: Instance,
    remote: RemoteJob,
    layer: Layer | null,
    signal: AbortSignal,
  ): Promise<SandboxOutcome> {
    let isReusable = false;
    try {
      signal.throwIfAborted();
      await unlessAborted(instance.upload(uploadsFor(remote)), signal);
      const seconds = Math.ceil(remote.job.timeoutMs / 1000) + OVERHEAD_SECONDS;
      const printed = await unlessAborted(instance.execute(`bash ${remote.inbox}/job.sh`, seconds), signal);
      const { outcome, made } = readReport(printed, remote);
      if (layer) await downloadLayer(instance, remote.inbox, made, layer);
      isReusable = outcome.ran;
      return outcome;
    } finally {
      if (layer && isReusable) this.#instances.park(layer, instance);
      else await this.#instances.delete(instance.name);
    }
  }
}

function needsThisMachine(): FlywheelError {
  return new FlywheelError(
    "unavailable",
    "This agent cannot run in Daytona: it needs its program from this machine and a way to its model, and a Daytona sandbox gets neither the network nor a key.",
    "Use `--agent openai` or `--agent fake` there. To spread a vendor's CLI over machines, use `--queue`.",
  );
}

/** Each folder to upload, and where it goes. Outer ones come first. */
function foldersOf({ roots, shown = [] }: SandboxJob): { path: string; folder: string }[] {
  const inPlace = roots.filter((root) => !shown.some(({ path }) => path === root));
  return [...inPlace.map((root) => ({ path: root, folder: root })), ...shown];
}

function patchesOf({ parts }: Layer): Patch[] {
  return parts
    .flatMap(({ path, folder }) => ([REMOVED, WRITTEN] as const).map((kind) => ({ source: folder + kind, kind, path })))
    .filter(({ source }) => existsSync(source));
}

function uploadsFor(remote: RemoteJob): Parameters<Instance["upload"]>[0] {
  const { inbox, job, patches } = remote;
  return [
    { source: Buffer.from(scriptFor(remote)), destination: `${inbox}/job.sh` },
    ...(job.files ?? []).map(({ bytes }, n) => ({ source: Buffer.from(bytes), destination: `${inbox}/file-${n}` })),
    ...patches.map(({ source }, n) => ({ source, destination: `${inbox}/patch-${n}` })),
  ];
}

async function downloadLayer(instance: Instance, inbox: string, made: readonly string[], layer: Layer): Promise<void> {
  // An earlier attempt may have got part of the way.
  rmSync(layer.folder, { recursive: true, force: true });
  mkdirSync(layer.folder, { recursive: true });
  for (const [index, { folder }] of layer.parts.entries()) {
    for (const kind of [REMOVED, WRITTEN].filter((each) => made.includes(`part-${index}${each}`))) {
      await instance.download(`${inbox}/part-${index}${kind}`, folder + kind);
      if (kind === WRITTEN) await unpackWritten(folder + kind, folder);
    }
  }
}

/** The SDK takes no signal. Deleting the instance is what ends the request. */
function unlessAborted<Result>(request: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(new Error("interrupted"));
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort, { once: true });
    request.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** Packs a folder without its secrets. Links are not followed. False if it is too large. */
async function packFolder(folder: string, file: string, settings: SandboxSettings): Promise<boolean> {
  const hidden = new Set(findSecretPaths([folder], [], settings));
  let bytes = 0;
  const filter = (name: string, { size }: { size: number }): boolean => {
    if (hidden.has(join(folder, name)) || isGitSettings(name)) return false;
    bytes += size;
    return bytes <= MAX_TRANSFER_BYTES;
  };
  await create({ cwd: folder, file, gzip: { level: 1 }, portable: true, filter }, ["."]);
  return bytes <= MAX_TRANSFER_BYTES;
}

/**
 * Puts the plain files of an archive of changes where `listWritten` looks for them. The archive comes from a computer
 * that the command controlled, so nothing else in it is unpacked here, and no more than the limit.
 */
async function unpackWritten(file: string, folder: string): Promise<void> {
  let bytes = 0;
  mkdirSync(folder, { recursive: true });
  await extract({
    file,
    cwd: folder,
    preserveOwner: false,
    filter(_name, entry) {
      bytes += entry.size;
      return "type" in entry && entry.type === "File" && bytes <= MAX_TRANSFER_BYTES;
    },
  });
}

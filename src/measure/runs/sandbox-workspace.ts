import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Machine } from "../../core/model/machine.js";
import { isWithin } from "../../core/model/paths.js";
import type { RunJob, Task, TextFile } from "../../core/model/run.js";
import { relocateEnvironments, swapPaths } from "../../platform/sandbox/clones.js";
import { listWritten } from "../../platform/sandbox/layer.js";
import type { Layer, Overwrite, Sandbox, SandboxJob, SandboxOutcome } from "../../platform/sandbox/sandbox.js";
import { RUN_FOLDER_PREFIX } from "../../platform/system/own-runs.js";
import { cloneFolder, withScratchFolder } from "../../platform/system/scratch.js";
import { pathInside, type Snapshots } from "./snapshots.js";

const DEFAULT_ROOT = "/workspace";

type WorkspaceCommand = Pick<SandboxJob, "command" | "timeoutMs" | "files" | "env" | "tools" | "endpoint" | "signal">;

/** A task's workspace in a sandbox. Each step's writes are kept as a layer, on which the next step runs. */
export interface SandboxWorkspace {
  /** These three are paths as the agent sees them. */
  readonly root: string;
  readonly directory: string;
  readonly home: string;
  step(command: WorkspaceCommand): Promise<SandboxOutcome>;
  /** Runs in the root of the workspace as it now is, without the agent's changes to anything else. It keeps nothing. */
  inspect(command: WorkspaceCommand): Promise<SandboxOutcome>;
  /** The plain files that the last step wrote: where the agent saw each, and where it can be read from outside. */
  written(): { readonly path: string; readonly kept: string }[];
}

export interface WorkspaceSettings {
  readonly sandbox: Sandbox;
  readonly snapshots: Snapshots;
  readonly machine: Machine;
}

type Mounts = Pick<SandboxJob, "shown" | "tools"> & { readonly root: string };

/** Opens the task's workspace for the callback, with the delivery's files in it, and removes it afterwards. */
export function withWorkspace<Result>(
  { task, delivery }: Pick<RunJob, "task" | "delivery">,
  settings: WorkspaceSettings,
  signal: AbortSignal,
  work: (workspace: SandboxWorkspace) => Promise<Result>,
): Promise<Result> {
  return withScratchFolder(async (scratch) => {
    const { root, shown, tools = [] } = await mount(task, settings, scratch);
    const { sandbox, machine } = settings;
    const directory = pathInside(root, task.directory ?? ".");
    const delivered = delivery.files.map((file) => overwriteOf(file, root, machine.userHome));
    const layers: Layer[] = [];
    const jobOf = (command: WorkspaceCommand): SandboxJob => ({
      ...command,
      directory,
      roots: [root],
      shown,
      signal: command.signal ? AbortSignal.any([signal, command.signal]) : signal,
      tools: [...tools, ...(command.tools ?? [])],
      files: [...(layers.length === 0 ? delivered : []), ...(command.files ?? [])],
    });
    return work({
      root,
      directory,
      home: machine.userHome,
      async step(command) {
        const keepIn = join(scratch, String(layers.length));
        mkdirSync(keepIn);
        const { outcome, layer } = await sandbox.setUp({
          ...jobOf(command),
          base: layers.at(-1),
          keepIn,
          network: false,
        });
        layers.push(layer);
        return outcome;
      },
      inspect: (command) =>
        sandbox.run({ ...jobOf(command), directory: root, base: onlyWithin(root, layers.at(-1)), writable: true }),
      written: () =>
        layers
          .slice(-1)
          .flatMap(listWritten)
          .filter(({ stats }) => stats.isFile()),
    });
  }, RUN_FOLDER_PREFIX);
}

export function overwriteOf({ path, text }: TextFile, root: string, home: string): Overwrite {
  const place = path.startsWith("~/") ? pathInside(home, path.slice(2)) : pathInside(root, path);
  return { path: place, bytes: Buffer.from(text) };
}

async function mount(task: Task, { sandbox, snapshots }: WorkspaceSettings, scratch: string): Promise<Mounts> {
  const snapshot = snapshots.folderOf(task.workspace);
  const { root = DEFAULT_ROOT, dependencies = [] } = task;
  const installed = dependencies.map((name) => pathInside(root, name));
  if (sandbox.relocates) {
    return { root, shown: [{ path: root, folder: snapshot }, ...installed.map((path) => ({ path, folder: path }))] };
  }
  const copy = join(scratch, "workspace");
  await cloneFolder(snapshot, copy);
  for (const name of dependencies) {
    mkdirSync(dirname(join(copy, name)), { recursive: true });
    // A linked virtual environment would import the user's project, and not this copy.
    if (existsSync(join(root, name, "pyvenv.cfg"))) await cloneFolder(join(root, name), join(copy, name));
    else symlinkSync(join(root, name), join(copy, name));
  }
  relocateEnvironments(copy, (text) => swapPaths(text, new Map([[root, copy]])));
  return { root: copy, tools: installed };
}

/** The layers' changes within `root` alone. An agent that has rewritten its `node` must not thereby pass the check. */
function onlyWithin(root: string, layer: Layer | undefined): Layer | undefined {
  if (!layer) return undefined;
  return {
    ...layer,
    parts: layer.parts.filter(({ path }) => isWithin(root, path)),
    below: onlyWithin(root, layer.below),
  };
}

import { existsSync, mkdirSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { distinct, once } from "../../core/model/collections.js";
import { messageOf } from "../../core/model/errors.js";
import type { Machine } from "../../core/model/machine.js";
import { isWithin } from "../../core/model/paths.js";
import { cloneFolder, withScratchFolder } from "../system/scratch.js";
import { behindForwarder } from "./endpoint.js";
import {
  findToolchains,
  isSystemPath,
  listEntries,
  NAME_SERVERS,
  networkEnvironment,
  outermost,
  SYSTEM_FOLDERS,
  sandboxEnvironment,
} from "./exposure.js";
import { findHiddenNamedIn, listHiddenEntries, type View } from "./hidden-paths.js";
import { launch } from "./launch.js";
import { findLinkOnPaths, isKeptIn, stackOf } from "./layer.js";
import { GIT_BY_SIZE_AND_DATE, type Observer, withObserver } from "./observer.js";
import {
  type Layer,
  type Sandbox,
  type SandboxJob,
  type SandboxOutcome,
  type SandboxSettings,
  type SetupJob,
  sandboxFault,
} from "./sandbox.js";
import { findSecretPaths } from "./secrets.js";
import { HOME_SETTINGS, isProjectSettings, readSafeSettings } from "./tool-settings.js";

const ISOLATION = ["--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session"];

/** An overlay cannot rename a folder that was there before. */
const OVERLAY_ARTEFACT = /\bEXDEV\b|Invalid cross-device link/i;

const LINKS = "/.hidden";

/** How the home, the toolchains and the project are mounted for one run. */
interface Mounts {
  mount(path: string): string[];
  readonly options: readonly string[];
  /** The mounts whose writes are held in memory. */
  readonly inMemory: readonly string[];
  readonly keepsWrites: boolean;
}

/** The arguments that put something else in the place of what is hidden, and the `paths` where they mount or link it. */
interface Masks {
  readonly args: readonly string[];
  readonly paths: readonly string[];
}

/**
 * The Linux sandbox. The project is mounted at its own path under a throwaway overlay. Bubblewrap before 0.11 has no
 * overlays, and the kernel refuses one over a mount point: the job then runs on a copy, which is slower.
 */
export class Bubblewrap implements Sandbox {
  readonly relocates = true;
  private readonly installed = once(() => findToolchains(this.settings.machine));

  constructor(
    private readonly program: string,
    private readonly settings: SandboxSettings,
  ) {}

  run(job: SandboxJob): Promise<SandboxOutcome> {
    return withScratchFolder(async (scratch) => {
      if (!job.base?.isCopy) {
        const first = await this.launch(job, scratch, this.overlays(job));
        if (!needsCopy(first)) return first;
        if (job.base) return sandboxFault("the command renames a folder, which an overlay cannot do");
      }
      return this.runOnCopies(job, scratch, this.createLayer(scratch, job, true));
    });
  }

  async setUp(job: SetupJob): Promise<{ outcome: SandboxOutcome; layer: Layer }> {
    if (!job.base?.isCopy) {
      const layer = this.createLayer(join(job.keepIn, "changes"), job, false);
      const outcome = await this.launch(job, job.keepIn, this.overlays(job, layer), job.network);
      // An agent that has reached its model is never started again: that would be paid for twice.
      if (!needsCopy(outcome) || job.base || (job.endpoint && outcome.ran)) return { outcome, layer };
    }
    const layer = this.createLayer(join(job.keepIn, "copies"), job, true);
    return { outcome: await this.runOnCopies(job, job.keepIn, layer, job.network), layer };
  }

  private get home(): string {
    return this.settings.machine.userHome;
  }

  private toolchains({ roots, tools = [], endpoint }: SandboxJob): string[] {
    const extra = [...tools, ...(endpoint ? [process.execPath] : [])].filter((path) => !isSystemPath(path));
    const all = extra.length === 0 ? this.installed() : outermost([...this.installed(), ...extra]);
    return all.filter((path) => !roots.some((root) => isWithin(root, path)));
  }

  /** Toolchains are too large to copy, so only an overlay can keep what is installed into them. */
  private createLayer(folder: string, job: SandboxJob, isCopy: boolean): Layer {
    const paths = [
      this.home,
      ...(isCopy ? job.roots : [...this.toolchains(job).filter(isFolder), ...mountPointsOf(job)]),
    ];
    const parts = paths.map((path, index) => ({ path, folder: join(folder, String(index)) }));
    for (const part of parts) mkdirSync(part.folder, { recursive: true });
    return { folder, parts, isCopy, ...(isCopy || !job.base ? {} : { below: job.base }) };
  }

  /** Writes go into `keep`, or else are thrown away. */
  private overlays(job: SandboxJob, keep?: Layer): Mounts {
    const mount = (path: string): string[] => {
      const own = path === this.home ? [] : [sourceOf(path, job)];
      // A socket stays reachable under a read-only mount but not under an overlay, so toolchains get one too.
      if (!own.every(isFolder)) return readOnly(path);
      const changes = stackOf(job.base).flatMap((layer) => folderFor(path, layer) ?? []);
      // The kernel takes only so many lower folders, and most steps change little.
      const lower = [...own, ...changes.filter((folder) => listEntries(folder).length > 0)];
      const sources = lower.flatMap((source) => ["--overlay-src", source]);
      const kept = folderFor(path, keep);
      if (kept === undefined) return lower.length === 0 ? ["--tmpfs", path] : [...sources, "--tmp-overlay", path];
      if (lower.length === 0) return ["--bind", kept, path];
      mkdirSync(`${kept}-work`);
      return [...sources, "--overlay", kept, `${kept}-work`, path];
    };
    const inMemory = keep ? [] : [this.home, ...this.toolchains(job).filter(isFolder), ...mountPointsOf(job)];
    return { mount, options: ["--disable-userns"], inMemory, keepsWrites: keep !== undefined };
  }

  private async runOnCopies(job: SandboxJob, scratch: string, copies: Layer, network = false): Promise<SandboxOutcome> {
    try {
      for (const { path, folder } of copies.parts) {
        const source = folderFor(path, job.base) ?? (path === this.home ? null : sourceOf(path, job));
        if (source !== null) await cloneFolder(source, folder);
      }
    } catch (error) {
      return sandboxFault(`the project could not be copied (${messageOf(error).trim()})`);
    }
    const mount = (path: string): string[] => {
      const copy = folderFor(path, copies);
      return copy === undefined ? ["--ro-bind", sourceOf(path, job), path] : ["--bind", copy, path];
    };
    return this.launch(job, scratch, { mount, options: [], inMemory: [], keepsWrites: "keepIn" in job }, network);
  }

  private launch(job: SandboxJob, scratch: string, mounts: Mounts, network = false): Promise<SandboxOutcome> {
    return withObserver(job, scratch, async (observer) => {
      const { machine } = this.settings;
      const toolchains = this.toolchains(job);
      // A folder that is mounted from another path was made for this job, so it is not searched for secrets.
      const isOwn = (path: string): boolean => sourceOf(path, job) === path;
      const installed = (job.shown ?? []).map(({ path }) => path).filter(isOwn);
      const secrets = findSecretPaths(job.roots.filter(isOwn), [...toolchains, ...installed], this.settings);
      const [empty, inbox] = [join(scratch, "empty"), join(scratch, "inbox")];
      const passedIn = [inbox, ...(job.endpoint ? [job.endpoint.socket] : [])];
      const view = {
        closed: ["/"],
        shown: [...SYSTEM_FOLDERS, ...toolchains, ...mountPointsOf(job), ...passedIn],
        secrets,
      };
      const masks = observer
        ? observedMasks(observer, job, view, machine, mounts.keepsWrites)
        : blankMasks(secrets, empty);
      // Bubblewrap would follow such a link while it still has this machine's folders in reach.
      const link = [{ parts: job.shown ?? [] }, ...stackOf(job.base)]
        .map((layer) => findLinkOnPaths(layer, [...toolchains, ...mountPointsOf(job), ...masks.paths, ...passedIn]))
        .find((each) => each !== null);
      if (link) return sandboxFault(`the set-up command put a link at ${link}, where the sandbox mounts a folder`);

      writeFileSync(empty, "");
      const args = [
        ...ISOLATION,
        ...mounts.options,
        // Never the whole of `/`: that would bring the sockets in `/run` with it.
        ...SYSTEM_FOLDERS.flatMap((folder) => ["--ro-bind-try", folder, folder]),
        ...(network ? networkOptions() : []),
        ...["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"],
        ...[this.home, ...toolchains, ...mountPointsOf(job)].flatMap(mounts.mount),
        ...masks.args,
        ...passedIn.flatMap(readOnly),
        ...["--chdir", job.directory],
      ];
      return launch(job, this.settings, {
        wrap: (inner) => [this.program, ...args, "--", ...behindForwarder(job, inner)],
        env: {
          ...sandboxEnvironment(machine),
          ...(network ? networkEnvironment(machine) : {}),
          ...(observer ? GIT_BY_SIZE_AND_DATE : {}),
          ...job.env,
        },
        inbox,
        inMemory: ["/", "/dev", "/tmp", ...mounts.inMemory],
        isOffline: !network,
        ...observer?.hooks(job, (output) => findHiddenNamedIn(output, job, view, machine)),
      });
    });
  }
}

function needsCopy(outcome: SandboxOutcome): boolean {
  return outcome.ran
    ? OVERLAY_ARTEFACT.test(outcome.output)
    : outcome.cause === "not_started" && /overlay|Unknown option/i.test(outcome.reason);
}

/** The roots, then the folders that are mounted within them. */
function mountPointsOf({ roots, shown = [] }: SandboxJob): string[] {
  return distinct([...roots, ...shown.map(({ path }) => path)]);
}

function sourceOf(path: string, { shown }: SandboxJob): string {
  return folderFor(path, { parts: shown ?? [] }) ?? path;
}

function folderFor(path: string, layer: Pick<Layer, "parts"> | undefined): string | undefined {
  return layer?.parts.find((part) => part.path === path)?.folder;
}

function readOnly(path: string): string[] {
  return ["--ro-bind", path, path];
}

/** The list of name servers is often a link into `/run`, which is not shown. */
function networkOptions(): string[] {
  return ["--share-net", ...(existsSync(NAME_SERVERS) ? readOnly(realpathSync(NAME_SERVERS)) : [])];
}

function blankMasks(secrets: readonly string[], empty: string): Masks {
  return {
    args: secrets.flatMap((path) => (isFolder(path) ? ["--tmpfs", path] : ["--ro-bind", empty, path])),
    paths: secrets,
  };
}

/** With `keepsWrites`, nothing is put into the home: it would be taken for the command's own work. */
function observedMasks(observer: Observer, job: SandboxJob, view: View, machine: Machine, keepsWrites: boolean): Masks {
  const [folders, files] = [view.secrets.filter(isFolder), view.secrets.filter((path) => !isFolder(path))];
  const isFree = (path: string): boolean => !keepsWrites && !isKeptIn(job.base, path);
  const settings = HOME_SETTINGS.map((name) => join(machine.userHome, name)).filter(
    (path) =>
      existsSync(path) && !isFolder(path) && isFree(path) && !view.shown.some((folder) => isWithin(folder, path)),
  );
  const linked = [
    ...folders.flatMap((folder) => listEntries(folder).map(({ name }) => join(folder, name))),
    ...listHiddenEntries(view.shown, machine).filter((path) => !isWithin(machine.userHome, path) || isFree(path)),
  ];
  const bind = (path: string): string[] => {
    const text = settings.includes(path) || isProjectSettings(path) ? readSafeSettings(job.command, path) : null;
    return ["--bind", observer.createFile(path, text), path];
  };
  return {
    args: [
      ...["--bind", observer.links, LINKS],
      ...folders.flatMap((folder) => ["--tmpfs", folder]),
      ...[...files, ...settings].flatMap(bind),
      // An overlay records no reads, so each link only leads to the one that is watched.
      ...linked.flatMap((path) => ["--symlink", join(LINKS, observer.createLink(path)), path]),
    ],
    paths: [...view.secrets, ...settings, ...new Set(linked.map((path) => dirname(path)))],
  };
}

export function isFolder(path: string): boolean {
  return statSync(path).isDirectory();
}

import { mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { distinct } from "../../core/model/collections.js";
import { fallBackOn, messageOf } from "../../core/model/errors.js";
import { isWithin } from "../../core/model/paths.js";
import { resolveLinks } from "../system/files.js";
import { withScratchFolder } from "../system/scratch.js";
import { Clones } from "./clones.js";
import { withBridge } from "./endpoint.js";
import { findToolchains, outermost, sandboxEnvironment } from "./exposure.js";
import { findHiddenNamedIn } from "./hidden-paths.js";
import { launch } from "./launch.js";
import { stackOf } from "./layer.js";
import { GIT_BY_SIZE_AND_DATE, type Observer, withObserver } from "./observer.js";
import {
  type Layer,
  type Sandbox,
  type SandboxJob,
  type SandboxOutcome,
  type SandboxSettings,
  type SetupJob,
  sandboxFault,
  WRITE_DENIED,
} from "./sandbox.js";
import { findSecretPaths } from "./secrets.js";

/** The runtime cannot allow every host. A set-up command gets the public package registries, and the hosts that it names. */
const REGISTRIES = [
  "*.npmjs.org",
  "*.yarnpkg.com",
  "pypi.org",
  "*.pythonhosted.org",
  "crates.io",
  "*.crates.io",
  "*.rust-lang.org",
  "*.golang.org",
  "rubygems.org",
  "*.rubygems.org",
  "*.maven.apache.org",
  "github.com",
  "*.github.com",
  "*.githubusercontent.com",
];

/** The runtime lets every command write here unless told not to. */
const RUNTIME_TEMP_FOLDERS = ["/tmp/claude", "/private/tmp/claude"];

/** The runtime reads these as a pattern, and has no way to escape them. `?` at least matches each. */
const PATTERN_MARKS = /[[\]*?]/g;

interface Permissions {
  readonly hidden: readonly string[];
  /** Within what is hidden. */
  readonly readable: readonly string[];
  readonly writable: readonly string[];
  readonly hosts: readonly string[];
  /** The one port of this machine that the command may connect to. */
  readonly port?: number;
}

/** The sandbox runtime's command-line script, or null if that optional package is not installed. */
export function findSandboxRuntime(): string | null {
  const { resolve } = createRequire(import.meta.url);
  return fallBackOn(["MODULE_NOT_FOUND"], null, () => resolve("@anthropic-ai/sandbox-runtime/dist/cli.js"));
}

/**
 * The macOS sandbox, which can allow and deny but has no overlay. A job runs in the recorded directory, read-only.
 * Only if it must write does it run again, in a clone at another path.
 */
export class SandboxRuntime implements Sandbox {
  constructor(
    private readonly script: string,
    private readonly settings: SandboxSettings,
  ) {}

  run(job: SandboxJob): Promise<SandboxOutcome> {
    return withScratchFolder(async (scratch) => {
      if (this.mayRunInPlace(job)) {
        const inPlace = await this.launch(job, scratch, null, []);
        if (!inPlace.ran || !WRITE_DENIED.test(inPlace.output)) return inPlace;
      }
      const clones = new Clones(liveFolder(job, join(scratch, "clones")), job.roots, this.settings);
      try {
        return await this.inClones(job, scratch, clones, []);
      } finally {
        if (job.base) clones.moveTo(join(scratch, "used"));
      }
    });
  }

  async setUp(job: SetupJob): Promise<{ outcome: SandboxOutcome; layer: Layer }> {
    const folder = join(job.keepIn, "clones");
    const clones = new Clones(liveFolder(job, folder), job.roots, this.settings);
    const outcome = await this.inClones(job, job.keepIn, clones, job.network ? hostsFor(job.command) : []);
    clones.restoreEnvironments();
    return { outcome, layer: clones.moveTo(folder, job.base) };
  }

  /** A denied read leaves no trace, so a proof needs a clone in which to put decoys for the project's secrets. */
  private mayRunInPlace(job: SandboxJob): boolean {
    if (job.writable || job.base || job.files?.length || job.endpoint) return false;
    const isInProject = (path: string): boolean => job.roots.some((root) => isWithin(root, path));
    return !job.observed || !findSecretPaths(job.roots, [], this.settings).some(isInProject);
  }

  private async inClones(job: SandboxJob, scratch: string, clones: Clones, hosts: string[]): Promise<SandboxOutcome> {
    const outside = job.observed && clones.findUnclonedEnvironment();
    if (outside) return sandboxFault(`${outside} would make Python run the project and not its clone`);
    try {
      await clones.fill(job.base);
    } catch (error) {
      return sandboxFault(`the project could not be cloned (${messageOf(error).trim()})`);
    }
    return withBridge(job, () => this.launch(job, scratch, clones, hosts));
  }

  private launch(job: SandboxJob, scratch: string, clones: Clones | null, hosts: string[]): Promise<SandboxOutcome> {
    if (job.shown?.length) return Promise.resolve(sandboxFault("this sandbox cannot show a folder at another path"));
    return withObserver(job, scratch, async (observer) => {
      const planted = observer && clones ? clones.plantDecoys(observer, job) : [];
      try {
        return await this.start(job, scratch, clones, hosts, observer);
      } finally {
        clones?.remove(planted);
      }
    });
  }

  private async start(
    job: SandboxJob,
    scratch: string,
    clones: Clones | null,
    hosts: string[],
    observer: Observer | null,
  ): Promise<SandboxOutcome> {
    const { machine, hidden } = this.settings;
    const toolchains = outermost([...findToolchains(machine), ...(job.tools ?? [])]);
    const [temp, inbox, rules] = [join(scratch, "tmp"), join(scratch, "inbox"), join(scratch, "rules.json")];
    const secrets = findSecretPaths(job.roots, toolchains, this.settings);
    // The runtime starts helpers of its own from inside the sandbox.
    const readable = [...job.roots, ...toolchains, join(this.script, "../.."), inbox];
    const permissions = {
      hidden: [machine.userHome, ...hidden, ...secrets],
      readable,
      writable: clones ? [temp, clones.folder] : [temp],
      hosts,
      port: job.endpoint?.port,
    };
    mkdirSync(temp, { recursive: true });
    writeFileSync(rules, JSON.stringify(runtimeRules(permissions)));

    // A recorded command expects to write to `/tmp`, which is shared, so it gets its own folder in that place.
    const kept = [...readable, machine.userHome, scratch];
    const own = job.observed ? { ...job, command: withTempAt(temp, job.command, kept) } : job;
    const moved = clones ? movedTo(clones, own, [temp]) : own;
    const restore = (output: string): string => {
      const text = clones?.restore(output) ?? output;
      return job.observed ? text.replaceAll(temp, "/tmp") : text;
    };
    // zsh and Apple's tool shims ignore TMPDIR.
    const env = {
      TMPPREFIX: join(temp, "zsh"),
      xcrun_db: join(temp, "xcrun_db"),
      ...(observer ? GIT_BY_SIZE_AND_DATE : {}),
      ...moved.env,
    };
    // Only the job gets these: the runtime itself, which is not confined, must not find its helpers in a clone.
    const variables = [
      ...(clones?.variables() ?? []),
      ...Object.entries(env).map(([name, value]) => `${name}=${value}`),
    ];
    const view = { closed: [machine.userHome, "/tmp"], shown: readable, secrets };
    const outcome = await launch(moved, this.settings, {
      wrap: (inner) => [
        process.execPath,
        this.script,
        "--settings",
        rules,
        "--",
        "/usr/bin/env",
        ...variables,
        ...inner,
      ],
      env: { ...sandboxEnvironment(machine), CLAUDE_CODE_TMPDIR: temp },
      cwd: moved.directory,
      inbox,
      ...observer?.hooks(job, (output) => findHiddenNamedIn(restore(output), job, view, machine)),
    });
    return outcome.ran ? { ...outcome, output: restore(outcome.output) } : outcome;
  }
}

/** A project, a home or a toolchain may itself lie in `/tmp`. Those that are `kept` stay. */
function withTempAt(temp: string, command: string, kept: readonly string[]): string {
  return command.replace(/(?<![\w./~})-])(?:\/private)?\/tmp(?![\w.-])/g, (found, offset: number) =>
    kept.some((path) => command.startsWith(path, offset)) ? found : temp,
  );
}

function movedTo(clones: Clones, job: SandboxJob, own: readonly string[]): SandboxJob {
  const tools = job.tools?.filter((tool) => !job.roots.some((root) => isWithin(root, tool))) ?? [];
  const unmoved = [...own, ...tools];
  const move = (text: string): string => clones.relocate(text, unmoved);
  return {
    ...job,
    command: move(job.command),
    directory: clones.relocate(job.directory),
    files: job.files?.map((file) => ({ ...file, path: clones.relocate(file.path) })),
    env: Object.fromEntries(Object.entries(job.env ?? {}).map(([name, value]) => [name, move(value)])),
  };
}

/** What was installed may hold its own path, so every job on a layer runs where the first of its stack did. */
function liveFolder({ base }: SandboxJob, own: string): string {
  return `${stackOf(base)[0]?.folder ?? own}-live`;
}

/** The settings file of the sandbox runtime, from which it makes the macOS profile. */
function runtimeRules({ hidden, readable, writable, hosts, port }: Permissions): object {
  return {
    // There is no `allowLocalBinding`: it would also open every service on this machine's loopback.
    network: { allowedDomains: hosts, deniedDomains: [], httpProxyPort: port, allowUnixSockets: writable },
    filesystem: {
      denyRead: withResolvedLinks(hidden).map(asPattern),
      allowRead: withContents([...readable, ...writable]),
      allowWrite: withContents(writable),
      denyWrite: RUNTIME_TEMP_FOLDERS,
    },
    // Go programs verify certificates through a system service, which can itself reach the network.
    enableWeakerNetworkIsolation: hosts.length > 0,
  };
}

/** The system judges a path with its links resolved, and the runtime does not resolve one that leads elsewhere. */
function withResolvedLinks(paths: readonly string[]): string[] {
  return distinct(paths.flatMap((path) => [path, resolveLinks(path)]));
}

function asPattern(path: string): string {
  return path.replace(PATTERN_MARKS, "?");
}

/** A pattern that allows a folder does not allow what is in it. */
function withContents(paths: readonly string[]): string[] {
  return withResolvedLinks(paths).flatMap((path) => {
    const pattern = asPattern(path);
    return pattern.includes("?") ? [pattern, `${pattern}/**/*`] : path;
  });
}

function hostsFor(command: string): string[] {
  const named = [...command.matchAll(/\bhttps?:\/\/((?:[\w-]+\.)+[\w-]+|localhost)/g)].map(
    ([, host]) => host as string,
  );
  return [...REGISTRIES, ...named];
}

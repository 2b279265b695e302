import { mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { messageOf, systemCodeOf } from "../model/errors.js";
import { isWithin } from "../model/paths.js";
import { withScratchFolder } from "../system/scratch.js";
import { withBridge } from "./bridge.js";
import { Clones } from "./clones.js";
import { outermost, sandboxEnvironment, toolchainPaths } from "./exposure.js";
import { stackOf } from "./layer.js";
import { launch } from "./process.js";
import {
  type Layer,
  type Sandbox,
  type SandboxJob,
  type SandboxOutcome,
  type SandboxSettings,
  type SetupJob,
  WRITE_DENIED,
} from "./sandbox.js";
import { secretPaths } from "./secrets.js";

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

/** The sandbox runtime's command-line script, or null if that optional package is not installed. */
export function findSandboxRuntime(): string | null {
  try {
    return createRequire(import.meta.url).resolve("@anthropic-ai/sandbox-runtime/dist/cli.js");
  } catch (error) {
    if (systemCodeOf(error) === "MODULE_NOT_FOUND") return null;
    throw error;
  }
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
      if (!job.writable && !job.base && !job.files?.length && !job.endpoint) {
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
    return { outcome, layer: clones.moveTo(folder, job.base) };
  }

  private async inClones(job: SandboxJob, scratch: string, clones: Clones, hosts: string[]): Promise<SandboxOutcome> {
    try {
      await clones.fill(job.base);
    } catch (error) {
      return { ran: false, reason: `the project could not be cloned (${messageOf(error).trim()})` };
    }
    const outcome = await withBridge(job, () => this.launch(movedTo(clones, job), scratch, clones, hosts));
    return outcome.ran ? { ...outcome, output: clones.restore(outcome.output) } : outcome;
  }

  private launch(job: SandboxJob, scratch: string, clones: Clones | null, hosts: string[]): Promise<SandboxOutcome> {
    const { machine, hidden } = this.settings;
    if (job.shown?.length)
      return Promise.resolve({ ran: false, reason: "this sandbox cannot show a folder at another path" });
    const toolchains = outermost([...toolchainPaths(machine), ...(job.tools ?? [])]);
    const [temp, inbox, rules] = [join(scratch, "tmp"), join(scratch, "inbox"), join(scratch, "rules.json")];
    const writable = clones ? [temp, clones.folder] : [temp];
    mkdirSync(temp, { recursive: true });
    writeFileSync(
      rules,
      JSON.stringify({
        // A proxy's port is the one place that the runtime lets a command connect to.
        network: { allowedDomains: hosts, deniedDomains: [], httpProxyPort: job.endpoint?.port },
        filesystem: {
          denyRead: [machine.userHome, ...hidden, ...secretPaths(job.roots, toolchains, this.settings)],
          // The runtime starts helpers of its own from inside the sandbox.
          allowRead: [...job.roots, ...toolchains, join(this.script, "../.."), inbox, ...writable],
          allowWrite: writable,
          denyWrite: RUNTIME_TEMP_FOLDERS,
        },
      }),
    );
    // Only the job gets these: the runtime itself, which is not confined, must not find its helpers in a clone.
    const own = Object.entries(job.env ?? {}).map(([name, value]) => `${name}=${value}`);
    const variables = ["/usr/bin/env", ...(clones?.variables() ?? []), ...own];
    return launch(job, this.settings, {
      wrap: (inner) => [process.execPath, this.script, "--settings", rules, "--", ...variables, ...inner],
      env: { ...sandboxEnvironment(machine), CLAUDE_CODE_TMPDIR: temp },
      cwd: job.directory,
      inbox,
    });
  }
}

function movedTo(clones: Clones, job: SandboxJob): SandboxJob {
  const unmoved = job.tools?.filter((tool) => !job.roots.some((root) => isWithin(root, tool)));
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

function hostsFor(command: string): string[] {
  const named = [...command.matchAll(/\bhttps?:\/\/((?:[\w-]+\.)+[\w-]+|localhost)/g)].map(
    ([, host]) => host as string,
  );
  return [...REGISTRIES, ...named];
}

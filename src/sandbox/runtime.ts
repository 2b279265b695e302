import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { messageOf, systemCodeOf } from "../model/errors.js";
import { isWithin } from "../model/paths.js";
import { cloneFolder, withScratchFolder } from "../system/scratch.js";
import { sandboxEnvironment, secretPaths, toolchainPaths } from "./exposure.js";
import { launch } from "./process.js";
import { type Sandbox, type SandboxJob, type SandboxOutcome, type SandboxSettings, WRITE_DENIED } from "./sandbox.js";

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
      const toolchains = toolchainPaths(this.settings.machine);
      const secrets = secretPaths(job.roots, toolchains, this.settings);
      const readable = [...job.roots, ...toolchains];
      const inPlace = await this.launch(job, scratch, readable, secrets);
      if (!inPlace.ran || !WRITE_DENIED.test(inPlace.output)) return inPlace;

      const clones = job.roots.map((root, index) => ({ root, clone: join(scratch, "writable", `root-${index}`) }));
      const relocate = (text: string): string =>
        clones.reduce((moved, { root, clone }) => moved.replaceAll(root, clone), text);
      try {
        for (const { root, clone } of clones) await cloneFolder(root, clone);
      } catch (error) {
        return { ran: false, reason: `the project could not be cloned (${messageOf(error).trim()})` };
      }
      for (const secret of secrets.map(relocate)) {
        if (isWithin(scratch, secret)) rmSync(secret, { recursive: true, force: true });
      }
      const moved = { ...job, command: relocate(job.command), directory: relocate(job.directory) };
      const outcome = await this.launch(moved, scratch, readable, secrets);
      if (!outcome.ran) return outcome;
      return {
        ...outcome,
        output: clones.reduce((text, { root, clone }) => text.replaceAll(clone, root), outcome.output),
      };
    });
  }

  private launch(job: SandboxJob, scratch: string, readable: string[], secrets: string[]): Promise<SandboxOutcome> {
    const { machine, hidden } = this.settings;
    const writable = join(scratch, "writable");
    const temp = join(writable, "tmp");
    mkdirSync(temp, { recursive: true });
    const rules = join(scratch, "rules.json");
    writeFileSync(
      rules,
      JSON.stringify({
        network: { allowedDomains: [], deniedDomains: [] },
        filesystem: {
          denyRead: [machine.userHome, ...hidden, ...secrets],
          // The runtime starts helpers of its own from inside the sandbox.
          allowRead: [...readable, join(this.script, "../.."), writable],
          allowWrite: [writable],
          denyWrite: RUNTIME_TEMP_FOLDERS,
        },
      }),
    );
    return launch(job, machine, {
      wrap: (inner) => [process.execPath, this.script, "--settings", rules, "--", ...inner],
      env: { ...sandboxEnvironment(machine), CLAUDE_CODE_TMPDIR: temp },
      cwd: job.directory,
    });
  }
}

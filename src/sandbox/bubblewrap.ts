import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../model/errors.js";
import { isWithin } from "../model/paths.js";
import { cloneFolder, withScratchFolder } from "../system/scratch.js";
import { SYSTEM_FOLDERS, sandboxEnvironment, secretPaths, toolchainPaths } from "./exposure.js";
import { launch } from "./process.js";
import type { Sandbox, SandboxJob, SandboxOutcome, SandboxSettings } from "./sandbox.js";

const ISOLATION = ["--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session"];

/** An overlay cannot rename a folder that was there before. */
const OVERLAY_ARTEFACT = /\bEXDEV\b|Invalid cross-device link/i;

/**
 * The Linux sandbox. The project is mounted at its own path under a throwaway overlay. Bubblewrap before 0.11 has no
 * overlays, and the kernel refuses one over a mount point: the job then runs on a copy, which is slower.
 */
export class Bubblewrap implements Sandbox {
  constructor(
    private readonly program: string,
    private readonly settings: SandboxSettings,
  ) {}

  run(job: SandboxJob): Promise<SandboxOutcome> {
    return withScratchFolder(async (scratch) => {
      const overlay = (path: string): string[] => ["--overlay-src", path, "--tmp-overlay", path];
      const readOnly = (path: string): string[] => ["--ro-bind", path, path];
      // A socket stays reachable under a read-only mount but not under an overlay, so toolchains get one too.
      const toolchain = (path: string): string[] => (statSync(path).isDirectory() ? overlay(path) : readOnly(path));
      const first = await this.launch(job, scratch, toolchain, ["--disable-userns", ...job.roots.flatMap(overlay)]);
      if (first.ran ? !OVERLAY_ARTEFACT.test(first.output) : !/overlay|Unknown option/i.test(first.reason))
        return first;

      const copies = job.roots.map((root, index) => ({ root, copy: join(scratch, `root-${index}`) }));
      try {
        for (const { root, copy } of copies) await cloneFolder(root, copy);
      } catch (error) {
        return { ran: false, reason: `the project could not be copied (${messageOf(error).trim()})` };
      }
      return this.launch(
        job,
        scratch,
        readOnly,
        copies.flatMap(({ root, copy }) => ["--bind", copy, root]),
      );
    });
  }

  private launch(
    job: SandboxJob,
    scratch: string,
    mountToolchain: (path: string) => string[],
    projectMounts: readonly string[],
  ): Promise<SandboxOutcome> {
    const { machine } = this.settings;
    const toolchains = toolchainPaths(machine).filter((path) => !job.roots.some((root) => isWithin(root, path)));
    const empty = join(scratch, "empty");
    writeFileSync(empty, "");
    const hide = (path: string): string[] =>
      statSync(path).isDirectory() ? ["--tmpfs", path] : ["--ro-bind", empty, path];
    const args = [
      ...ISOLATION,
      // Never the whole of `/`: that would bring the sockets in `/run` with it.
      ...SYSTEM_FOLDERS.flatMap((folder) => ["--ro-bind-try", folder, folder]),
      ...["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--tmpfs", machine.userHome],
      ...toolchains.flatMap(mountToolchain),
      ...projectMounts,
      ...secretPaths(job.roots, toolchains, this.settings).flatMap(hide),
      ...["--chdir", job.directory],
    ];
    return launch(job, machine, {
      wrap: (inner) => [this.program, ...args, "--", ...inner],
      env: sandboxEnvironment(machine),
    });
  }
}

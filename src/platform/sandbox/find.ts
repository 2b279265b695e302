import { findProgram } from "../system/process.js";
import { Bubblewrap } from "./bubblewrap.js";
import { findSandboxRuntime, SandboxRuntime } from "./runtime.js";
import type { Sandbox, SandboxSettings } from "./sandbox.js";

const PROBE_TIMEOUT_MS = 20_000;
const NAMESPACES_HINT = [
  "Bubblewrap needs unprivileged user namespaces, which most containers forbid.",
  "Ubuntu 24.04 restricts them through AppArmor. To allow them for bubblewrap alone, run",
  "`sudo apt-get install apparmor-profiles`,",
  "`sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/` and",
  "`sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`.",
].join(" ");

/** Why there is no sandbox, and how to get one. */
export interface NoSandbox {
  readonly missing: string;
}

/** This machine's sandbox, once it has been seen to work. */
export async function findSandbox(settings: SandboxSettings): Promise<Sandbox | NoSandbox> {
  const sandbox = findInstalledSandbox(settings);
  if ("missing" in sandbox) return sandbox;
  const probe = await sandbox.run({ command: "true", directory: "/", roots: [], timeoutMs: PROBE_TIMEOUT_MS });
  if (probe.ran && probe.exitCode === 0) return sandbox;
  const cause = probe.ran ? `its shell does not run (${probe.output.trim()})` : probe.reason;
  const hint = settings.machine.platform === "linux" ? ` ${NAMESPACES_HINT}` : "";
  return { missing: `The sandbox does not work here: ${cause}.${hint}` };
}

function findInstalledSandbox(settings: SandboxSettings): Sandbox | NoSandbox {
  switch (settings.machine.platform) {
    case "linux": {
      const program = findProgram("bwrap", settings.machine);
      if (program) return new Bubblewrap(program, settings);
      return {
        missing: "There is no sandbox. Install bubblewrap, for example with `sudo apt-get install bubblewrap`.",
      };
    }
    case "darwin": {
      const script = findSandboxRuntime();
      if (script) return new SandboxRuntime(script, settings);
      return {
        missing:
          "There is no sandbox. Reinstall Flywheel with its optional dependencies, which bring @anthropic-ai/sandbox-runtime.",
      };
    }
    default:
      return { missing: "There is no sandbox for this system. Replay needs Linux (WSL 2 will do) or macOS." };
  }
}

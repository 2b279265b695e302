import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ClientWith } from "../../../clients/client.js";
import { clientsWith, HOOKED_CLIENTS } from "../../../clients/registry.js";
import { FlywheelError } from "../../../core/model/errors.js";
import { quoted } from "../../../core/shell/quote.js";
import { findProgram } from "../../../platform/system/process.js";
import type { DriverContext } from "../driver.js";
import { freshMachine, inHome } from "./home.js";
import type { Launcher } from "./launch.js";

export function clientLauncher(client: ClientWith<"headless">, { job, workspace, machine }: DriverContext): Launcher {
  const found = findProgram(job.agent.driver, machine);
  if (found === null) {
    const remedy = `Install it with \`npm install -g ${client.headless.npmPackage}\`, or choose another --agent.`;
    throw new FlywheelError("unavailable", `\`${job.agent.driver}\` is not on the PATH.`, remedy);
  }
  const program = realpathSync(found);
  return {
    name: client.displayName,
    vendor: client.headless.vendor,
    hooked: HOOKED_CLIENTS.filter((agent) => agent === client),
    transcriptPaths: client.folders.transcripts(freshMachine(workspace, machine)),
    mustLeaveTranscript: true,
    costIn: client.headless.costIn,
    launch(session) {
      const { words, env, files } = client.headless.start(session);
      const command = [program, ...words.map((word) => inHome(workspace, word))].map(quoted).join(" ");
      return { command: `exec ${command}`, env, files, tools: [installationOf(program)] };
    },
  };
}

/** All that a program needs of itself. A package may load its native part from a package beside it. */
export function installationOf(program: string): string {
  const packages = /^.*?\/node_modules(?=\/)/.exec(program)?.[0];
  const prefix = dirname(dirname(program));
  const markers = clientsWith("headless").flatMap(({ headless }) => headless.installationMarker ?? []);
  return packages ?? (markers.some((name) => existsSync(join(prefix, name))) ? prefix : program);
}

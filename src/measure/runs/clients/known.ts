import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { headlessClaudeCode } from "../../../clients/claude-code/headless.js";
import { headlessCodex } from "../../../clients/codex/headless.js";
import { headlessGeminiCli } from "../../../clients/gemini-cli/headless.js";
import { HOOKED_CLIENTS } from "../../../clients/registry.js";
import type { HeadlessClient } from "../../../clients/shared/headless.js";
import { FlywheelError } from "../../../core/model/errors.js";
import type { DriverName } from "../../../core/model/run.js";
import { quoted } from "../../../core/shell/quote.js";
import { findProgram } from "../../../platform/sandbox/process.js";
import type { DriverContext } from "../driver.js";
import { freshMachine, inHome } from "./home.js";
import type { Launcher } from "./launch.js";

/** Each driver is named after its client's program. */
export const KNOWN_CLIENTS: Partial<Record<DriverName, HeadlessClient>> = {
  claude: headlessClaudeCode,
  codex: headlessCodex,
  gemini: headlessGeminiCli,
};

export function clientLauncher(client: HeadlessClient, { job, stage, machine }: DriverContext): Launcher {
  const found = findProgram(job.agent.driver, machine);
  if (found === null) {
    const remedy = `Install it with \`npm install -g ${client.npmPackage}\`, or choose another --agent.`;
    throw new FlywheelError("unavailable", `\`${job.agent.driver}\` is not on the PATH.`, remedy);
  }
  const program = realpathSync(found);
  return {
    name: client.agent.displayName,
    vendor: client.vendor,
    hooked: HOOKED_CLIENTS.filter((agent) => agent === client.agent),
    transcriptPaths: client.agent.folders.transcripts(freshMachine(stage, machine)),
    mustLeaveTranscript: true,
    costIn: client.costIn,
    launch(session) {
      const { words, env, files } = client.start(session);
      const command = [program, ...words.map((word) => inHome(stage, word))].map(quoted).join(" ");
      return { command: `exec ${command}`, env, files, tools: [installationOf(program)] };
    },
  };
}

/** All that a program needs of itself. A package may load its native part from a package beside it. */
export function installationOf(program: string): string {
  const packages = /^.*?\/node_modules(?=\/)/.exec(program)?.[0];
  const prefix = dirname(dirname(program));
  return packages ?? (existsSync(join(prefix, "codex-package.json")) ? prefix : program);
}

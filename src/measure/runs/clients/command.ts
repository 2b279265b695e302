import { realpathSync } from "node:fs";
import { HOOKED_CLIENTS, LOCAL_CLIENTS } from "../../../clients/registry.js";
import { OWN_FOLDER } from "../../../clients/shared/headless.js";
import { FlywheelError } from "../../../core/model/errors.js";
import { quoted } from "../../../core/shell/quote.js";
import { findProgram } from "../../../platform/system/process.js";
import type { DriverContext } from "../driver.js";
import { freshMachine, inHome } from "./home.js";
import { installationOf } from "./known.js";
import type { Launcher } from "./launch.js";
import { PROMPT_FILE, promptOf } from "./prompt.js";

/** Linux takes no longer variable. */
const MAX_VARIABLE_BYTES = 128_000;

/** Any agent that takes a prompt and finds its model through the usual variables. */
export function commandLauncher({ job, workspace, machine }: DriverContext): Launcher {
  const { command } = job.agent;
  const prompt = promptOf(job);
  if (!command?.trim()) {
    throw new FlywheelError("bad_input", "The command driver has no command.", "Give one with --agent-command.");
  }
  const transcripts = inHome(workspace, `${OWN_FOLDER}/transcripts`);
  const name = /^\s*(\w[\w.+-]*)(?:\s|$)/.exec(command)?.[1];
  const program = name && findProgram(name, machine);
  const fits = Buffer.byteLength(prompt) <= MAX_VARIABLE_BYTES && !prompt.includes("\0");
  return {
    name: "The agent's command",
    vendor: null,
    hooked: HOOKED_CLIENTS,
    transcriptPaths: [
      transcripts,
      ...LOCAL_CLIENTS.flatMap((agent) => agent.folders.transcripts(freshMachine(workspace, machine))),
    ],
    mustLeaveTranscript: false,
    launch: ({ address, key, model }) => ({
      command: `mkdir -p ${quoted(transcripts)}\n${command}`,
      files: [],
      tools: program ? [installationOf(realpathSync(program))] : [],
      env: {
        ...(fits ? { FLYWHEEL_PROMPT: prompt } : {}),
        ...(model ? { FLYWHEEL_MODEL: model } : {}),
        FLYWHEEL_PROMPT_FILE: inHome(workspace, PROMPT_FILE),
        FLYWHEEL_TRANSCRIPTS: transcripts,
        ANTHROPIC_BASE_URL: address,
        ANTHROPIC_API_KEY: key,
        OPENAI_BASE_URL: `${address}/v1`,
        OPENAI_API_BASE: `${address}/v1`,
        OPENAI_API_KEY: key,
        GOOGLE_GEMINI_BASE_URL: address,
        GEMINI_API_KEY: key,
      },
    }),
  };
}

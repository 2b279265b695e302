import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ClientWith, HookedClient } from "../../../clients/client.js";
import { clientsWith, HOOKED_CLIENTS, LOCAL_CLIENTS } from "../../../clients/registry.js";
import { type HeadlessMode, type HeadlessSession, OWN_FOLDER } from "../../../clients/shared/headless.js";
import { FlywheelError } from "../../../core/model/errors.js";
import type { Machine } from "../../../core/model/machine.js";
import type { RunCall, RunJob, TextFile } from "../../../core/model/run.js";
import { quoted } from "../../../core/shell/quote.js";
import { findProgram } from "../../../platform/system/process.js";
import type { DriverContext } from "../driver.js";
import type { Vendor } from "../gateway/apis.js";
import type { SandboxWorkspace } from "../sandbox-workspace.js";

export const PROMPT_FILE = `${OWN_FOLDER}/prompt`;

/** Linux refuses an environment variable over 128 KiB. */
const MAX_VARIABLE_BYTES = 128_000;

/** One way to start a real agent: a client that we know, or the user's own command. */
export interface Launcher {
  /** For messages. */
  readonly name: string;
  /** Whose endpoint it uses when none is named. */
  readonly vendor: Vendor | null;
  /** The clients whose settings get our hook, if guards are delivered. */
  readonly hooked: readonly HookedClient[];
  /** Where it leaves its transcripts, as it sees them. */
  readonly transcriptPaths: readonly string[];
  readonly mustLeaveTranscript: boolean;
  readonly costIn?: HeadlessMode["costIn"];
  launch(session: HeadlessSession): Launch;
}

export interface Launch {
  /** A shell command, which gets the prompt on its standard input. */
  readonly command: string;
  readonly env: Readonly<Record<string, string>>;
  readonly files: readonly TextFile[];
  readonly tools: readonly string[];
}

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
    hooked: HOOKED_CLIENTS.filter((each) => each === client),
    transcriptPaths: client.folders.transcripts(freshMachine(workspace, machine)),
    mustLeaveTranscript: true,
    costIn: client.headless.costIn,
    launch(session) {
      const { words, env, files } = client.headless.start(session);
      const command = [program, ...words.map((word) => inHome(workspace, word))].map(quoted).join(" ");
      return { command: `exec ${command}`, env, files, tools: [findInstallation(program)] };
    },
  };
}

/** The files that the sandbox must show for a program to run. A package may load its native part from another. */
function findInstallation(program: string): string {
  const packages = /^.*?\/node_modules(?=\/)/.exec(program)?.[0];
  const prefix = dirname(dirname(program));
  const markers = clientsWith("headless").flatMap(({ headless }) => headless.installationMarker ?? []);
  return packages ?? (markers.some((name) => existsSync(join(prefix, name))) ? prefix : program);
}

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
      ...LOCAL_CLIENTS.flatMap(({ folders }) => folders.transcripts(freshMachine(workspace, machine))),
    ],
    mustLeaveTranscript: false,
    launch: ({ address, key, model }) => ({
      command: `mkdir -p ${quoted(transcripts)}\n${command}`,
      files: [],
      tools: program ? [findInstallation(realpathSync(program))] : [],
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

/** The task's prompt, and any steps that were restored for the agent, since they are in no session of its own. */
export function promptOf({ task, after = [] }: RunJob): string {
  if (after.length === 0) return task.prompt;
  return [task.prompt, "You have already taken these steps. Go on from there.", ...after.map(describeStep)].join(
    "\n\n",
  );
}

function describeStep({ tool, kind, input, exitCode, output }: RunCall): string {
  const step = `${kind === "shell" ? "$" : tool} ${input ?? ""}`;
  return [step, ...(output ? [output] : []), ...(exitCode ? [`Exit code ${exitCode}`] : [])].join("\n");
}

/** The machine as the agent finds it: an empty home, and no variable that moves a client's folder. */
export function freshMachine({ home }: SandboxWorkspace, machine: Machine): Machine {
  return { ...machine, userHome: home, env: {} };
}

/** Expands a leading `~/`. */
export function inHome({ home }: SandboxWorkspace, path: string): string {
  return path.startsWith("~/") ? join(home, path.slice(2)) : path;
}

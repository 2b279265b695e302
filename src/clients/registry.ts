import { FlywheelError } from "../core/model/errors.js";
import type { Machine } from "../core/model/machine.js";
import type { AllProtectedPaths } from "../core/model/protected-paths.js";
import { atif } from "./atif/index.js";
import { claudeCode } from "./claude-code/index.js";
import type { Client, ClientWith, HookedClient, LocalClient } from "./client.js";
import { codex } from "./codex/index.js";
import { copilotCli } from "./copilot-cli/index.js";
import { geminiCli } from "./gemini-cli/index.js";
import { miniSweAgent } from "./mini-swe-agent/index.js";
import { opencode } from "./opencode/index.js";
import { otlp } from "./otlp/index.js";
import { pi } from "./pi/index.js";

/** Every client. All other lists of clients, and of their names, derive from this one. */
const LIST = [claudeCode, codex, opencode, geminiCli, copilotCli, pi, atif, miniSweAgent, otlp] as const;

/** The programs of the clients that have this part, as a union of their names. */
export type ProgramWith<Part extends keyof LocalClient> = Extract<
  (typeof LIST)[number],
  Record<Part, unknown> & LocalClient
>["program"];

// `DriverName` is needed in folders that may not import this one, so the list hands its type down.
declare module "../core/model/run.js" {
  interface ClientTypes {
    readonly driver: ProgramWith<"headless">;
  }
}

export const CLIENTS: readonly Client[] = LIST;

export const LOCAL_CLIENTS = CLIENTS.filter((client): client is LocalClient => "folders" in client);
export const HOOKED_CLIENTS = clientsWith("hooks");

/** For the gate, which is pure and so is handed them. */
export const PROTECTED_PATHS: AllProtectedPaths = {
  folders: LOCAL_CLIENTS.flatMap(({ protectedPaths }) => protectedPaths.folders),
  settings: LOCAL_CLIENTS.flatMap(({ protectedPaths }) => protectedPaths.settings ?? []),
  definitions: LOCAL_CLIENTS.flatMap(({ protectedPaths }) => protectedPaths.definitions ?? []),
  instructionFiles: LOCAL_CLIENTS.flatMap(({ protectedPaths }) => protectedPaths.instructionFiles ?? []),
  programs: LOCAL_CLIENTS.map(({ program }) => program),
};

export function clientsWith<Part extends keyof LocalClient>(part: Part): ClientWith<Part>[] {
  return LOCAL_CLIENTS.filter((client): client is ClientWith<Part> => client[part] !== undefined);
}

export function programsWith<Part extends keyof LocalClient>(part: Part): ProgramWith<Part>[] {
  return clientsWith(part).map(({ program }) => program as ProgramWith<Part>);
}

/** What no sandbox may show, even where it lies inside a project: our home, and the clients' settings and transcripts. */
export function privatePaths(home: string, machine: Machine): string[] {
  return [home, ...LOCAL_CLIENTS.flatMap(({ folders }) => [folders.config(machine), ...folders.transcripts(machine)])];
}

/** Takes the client's name or the start of it: `claude` is `claude-code`. */
export function clientNamed(name: string): Client {
  return choose(CLIENTS, name, `There is no client named "${name}".`);
}

export function localClientNamed(name: string): LocalClient {
  return choose(LOCAL_CLIENTS, name, `Flywheel knows no instruction file of "${name}".`);
}

export function hookedClientNamed(name: string): HookedClient {
  return choose(HOOKED_CLIENTS, name, `Flywheel has no hook for "${name}".`);
}

function choose<Kind extends Client>(clients: readonly Kind[], name: string, refusal: string): Kind {
  const client = clients.find((each) => `${each.name}-`.startsWith(`${name}-`));
  if (client) return client;
  throw new FlywheelError("bad_input", refusal, `Use one of: ${clients.map((each) => each.name).join(", ")}.`);
}

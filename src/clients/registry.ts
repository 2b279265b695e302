import { FlywheelError } from "../core/model/errors.js";
import { atif } from "./atif/index.js";
import { claudeCode } from "./claude-code/index.js";
import type { Client, HookedClient, LocalClient } from "./client.js";
import { codex } from "./codex/index.js";
import { copilotCli } from "./copilot-cli/index.js";
import { geminiCli } from "./gemini-cli/index.js";
import { miniSweAgent } from "./mini-swe-agent/index.js";
import { opencode } from "./opencode/index.js";
import { otlp } from "./otlp/index.js";
import { pi } from "./pi/index.js";

export const CLIENTS: readonly Client[] = [
  claudeCode,
  codex,
  opencode,
  geminiCli,
  copilotCli,
  pi,
  atif,
  miniSweAgent,
  otlp,
];

export const LOCAL_CLIENTS = CLIENTS.filter((agent): agent is LocalClient => "configFolder" in agent);
export const HOOKED_CLIENTS = CLIENTS.filter((agent): agent is HookedClient => "hooks" in agent);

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

function choose<Kind extends Client>(agents: readonly Kind[], name: string, refusal: string): Kind {
  const agent = agents.find((each) => `${each.name}-`.startsWith(`${name}-`));
  if (agent) return agent;
  throw new FlywheelError("bad_input", refusal, `Use one of: ${agents.map((each) => each.name).join(", ")}.`);
}

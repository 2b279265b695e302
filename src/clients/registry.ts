import { FlywheelError } from "../core/model/errors.js";
import { atif } from "./atif/index.js";
import { claudeCode } from "./claude-code/index.js";
import type { Agent, HookedAgent, LocalAgent } from "./client.js";
import { codex } from "./codex/index.js";
import { copilotCli } from "./copilot-cli/index.js";
import { geminiCli } from "./gemini-cli/index.js";
import { miniSweAgent } from "./mini-swe-agent/index.js";
import { opencode } from "./opencode/index.js";
import { otlp } from "./otlp/index.js";
import { pi } from "./pi/index.js";

export const AGENTS: readonly Agent[] = [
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

export const LOCAL_AGENTS = AGENTS.filter((agent): agent is LocalAgent => "configFolder" in agent);
export const HOOKED_AGENTS = AGENTS.filter((agent): agent is HookedAgent => "hooks" in agent);

/** Takes the client's name or the start of it: `claude` is `claude-code`. */
export function agentNamed(name: string): Agent {
  return choose(AGENTS, name, `There is no client named "${name}".`);
}

export function localAgentNamed(name: string): LocalAgent {
  return choose(LOCAL_AGENTS, name, `Flywheel knows no instruction file of "${name}".`);
}

export function hookedAgentNamed(name: string): HookedAgent {
  return choose(HOOKED_AGENTS, name, `Flywheel has no hook for "${name}".`);
}

function choose<Kind extends Agent>(agents: readonly Kind[], name: string, refusal: string): Kind {
  const agent = agents.find((each) => `${each.name}-`.startsWith(`${name}-`));
  if (agent) return agent;
  throw new FlywheelError("bad_input", refusal, `Use one of: ${agents.map((each) => each.name).join(", ")}.`);
}

import { FlywheelError } from "../model/errors.js";
import type { Agent } from "./agent.js";
import { claudeCode } from "./claude-code/index.js";
import { codex } from "./codex/index.js";

export const AGENTS: readonly Agent[] = [claudeCode, codex];

/** Takes the client's name or the start of it: `claude` is `claude-code`. */
export function agentNamed(name: string): Agent {
  const agent = AGENTS.find((each) => `${each.name}-`.startsWith(`${name}-`));
  if (agent) return agent;
  const known = AGENTS.map((each) => each.name).join(", ");
  throw new FlywheelError("bad_input", `There is no client named "${name}".`, `Use one of: ${known}.`);
}

import { agentNamed } from "../../agents/registry.js";
import type { HookFault } from "../../apply/hook.js";
import { oneLine } from "../terminal.js";

export function describeHookFault({ agent, state, detail, remedy }: HookFault): string {
  const client = agentNamed(agent).displayName;
  return state === "absent"
    ? `Guards and field trials do nothing in ${client} until you run \`flywheel hook install\`.`
    : oneLine(`The hook in ${client} is not doing its job. ${detail} ${remedy}`);
}

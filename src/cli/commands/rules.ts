import type { Command } from "commander";
import { LOCAL_CLIENTS } from "../../clients/registry.js";
import type { InstructionOptions } from "../../fix/instructions/list.js";
import { agentOption, type CommonFlags, withCommonFlags, withFlywheel } from "../options.js";
import { renderInstructions } from "../render/rules.js";
import { show } from "../terminal.js";

export function addRulesCommands(program: Command): void {
  withCommonFlags(program.command("rules"))
    .description("list the instructions that each client loads, what they cost, and which name a failing command")
    .option("--project <path-or-name>", "where the session starts (default: this folder)")
    .addOption(agentOption("only this client, instead of each one in use", LOCAL_CLIENTS))
    .action((flags: CommonFlags & InstructionOptions) =>
      withFlywheel(flags, async (flywheel) =>
        show(flags.json, await flywheel.instructions.list(flags), renderInstructions),
      ),
    );
}

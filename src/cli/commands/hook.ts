import type { Command } from "commander";
import { HOOKED_CLIENTS, hookedClientNamed } from "../../clients/registry.js";
import type { HookChange } from "../../fix/apply/hook.js";
import { agentOption, type CommonFlags, withCommonFlags, withFlywheel } from "../options.js";
import { oneLine, show } from "../terminal.js";

type HookFlags = CommonFlags & { readonly agent?: string; readonly advise?: boolean };

export function addHookCommands(program: Command): void {
  const hook = program
    .command("hook")
    .description("install or remove the hook that enforces guards, runs field trials and records each turn's commit");
  withCommonFlags(hook.command("install"))
    .description("add our hook to the clients' settings, keeping the rest")
    .addOption(agentOption("only this client, instead of each one in use", HOOKED_CLIENTS))
    .option("--advise", "also answer a failed command at once, if proven or approved advice is known for it")
    .option("--no-advise", "stop doing that")
    .action((flags: HookFlags) =>
      withFlywheel(flags, async (flywheel) => show(flags.json, await flywheel.installHook(flags), renderHookChanges)),
    );
  withCommonFlags(hook.command("uninstall"))
    .description("take our hook back out")
    .addOption(agentOption("only this client", HOOKED_CLIENTS))
    .action((flags: HookFlags) =>
      withFlywheel(flags, async (flywheel) => show(flags.json, await flywheel.uninstallHook(flags), renderHookChanges)),
    );
}

function renderHookChanges(changes: readonly HookChange[]): string[] {
  return changes.map(({ agent: name, path, installed, advising, changed }) => {
    const { displayName, hooks } = hookedClientNamed(name);
    if (!installed)
      return `${displayName}: ${changed ? "removed the hook from" : "the hook was not in"} ${oneLine(path)}.`;
    const advice = advising ? ", and answers known failures with advice" : "";
    return `${displayName}: the hook is ${changed ? "now" : "already"} in ${oneLine(path)}${advice}. ${hooks.nextStep}`;
  });
}

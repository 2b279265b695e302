import { statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { HookedClient } from "../../../clients/client.js";
import { OWN_FOLDER } from "../../../clients/shared/headless.js";
import { HOOK_SCRIPT } from "../../../clients/shared/hooks/command.js";
import { withHooks } from "../../../clients/shared/hooks/settings.js";
import type { Machine } from "../../../core/model/machine.js";
import type { Delivery, TextFile } from "../../../core/model/run.js";
import { quoted } from "../../../core/shell/quote.js";
import { GUARD_FORMAT, type GuardFile, guardPath } from "../../../platform/home/guards.js";
import { packagePath } from "../../../platform/system/package.js";
import type { SandboxWorkspace } from "../sandbox-workspace.js";
import { freshMachine, inHome, type Launch } from "./launchers.js";

/** Through `$HOME`, because a sandbox may move the home. */
const HOOK_HOME = `"$HOME"${OWN_FOLDER.slice(1)}`;
const [RAN, ERRORS] = ["hook-ran", "hook-complaints"];

/** Adds what a user with these guards would have: the guards' files, and our hook in the client's settings. */
export function withGuards(
  launch: Launch,
  guards: Delivery["guards"],
  clients: readonly HookedClient[],
  workspace: SandboxWorkspace,
  machine: Machine,
): Launch {
  if (guards.length === 0) return launch;
  const script = packagePath("dist", HOOK_SCRIPT);
  const settings = clients.map(({ folders, hooks }): TextFile => {
    const path = join("~", relative(workspace.home, folders.config(freshMachine(workspace, machine))), hooks.file);
    const hook = `${quoted(process.execPath)} ${quoted(script)} ${HOOK_HOME} ${hooks.argument}`;
    const command = `${hook} 2>> ${HOOK_HOME}/${ERRORS} && : > ${HOOK_HOME}/${RAN}`;
    // The prompt's event shows that the hook works, even in a run with no command. The others would only cost time.
    const { PreToolUse, UserPromptSubmit } = hooks.events;
    const before = launch.files.find((file) => file.path === path)?.text ?? "";
    return { path, text: withHooks(before, path, command, { ...hooks, events: { PreToolUse, UserPromptSubmit } }) };
  });
  return {
    ...launch,
    files: [...launch.files, ...settings, ...guards.map(guardFileOf)],
    // The script loads others from beside it.
    tools: [...launch.tools, dirname(script), process.execPath],
  };
}

function guardFileOf(guard: Delivery["guards"][number], index: number): TextFile {
  const file: GuardFile = { format: GUARD_FORMAT, fix: `trial-${index}`, scope: { kind: "machine" }, ...guard };
  return { path: guardPath(OWN_FOLDER, file.fix), text: JSON.stringify(file) };
}

/** The hook fails open, so one that printed an error may have let a call through. */
export function hookHasRun(workspace: SandboxWorkspace, written: ReturnType<SandboxWorkspace["written"]>): boolean {
  const [ran, errors] = [RAN, ERRORS].map((name) =>
    written.find(({ path }) => path === inHome(workspace, `${OWN_FOLDER}/${name}`)),
  );
  return ran !== undefined && errors !== undefined && statSync(errors.kept).size === 0;
}

import { accessSync, constants, existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import type { HookInvocation } from "../../../clients/shared/hooks/invocation.js";
import type { GuardRule } from "../../../core/model/correction.js";
import { systemCodeOf } from "../../../core/model/errors.js";
import { isInScope, rootOf } from "../../../core/model/fix.js";
import { stopMessage } from "../../../core/model/guard-message.js";
import type { JsonObject } from "../../../core/model/json.js";
import { type GuardFile, loadGuards } from "../../../platform/home/guards.js";
import { readRunningTrials } from "../../../platform/home/trial-files.js";
import { findProject } from "../../../platform/system/project.js";

/** The reply to a `PreToolUse` event, which stops the call if a guard matches it. Null lets the call through. */
export async function enforceGuards(invocation: HookInvocation): Promise<JsonObject | null> {
  const { home, userHome, client, session, cwd, shellCall } = invocation;
  if (shellCall === null) return null;
  const { command } = shellCall;

  const project = cwd === null ? null : findProject(cwd, userHome);
  const guards = [...loadGuards(home), ...(await loadGuardsOnTrial(invocation))].filter(({ scope }) =>
    isInScope(scope, project),
  );
  if (guards.length === 0) return null;

  const { directoryOf, MAX_COMMAND_LENGTH, parseCommandLine } = await import("../../../core/shell/parse.js");
  const { mistakesIn } = await import("../../../core/shell/guard.js");
  if (command.length > MAX_COMMAND_LENGTH) return null;
  const line = parseCommandLine(command);
  const directory = client.hooks.seesDirectory ? shellCall.directory : null;
  const guard = guards.find(({ correction, scope }) =>
    mistakesIn(correction, line, { directory, project: rootOf(scope, project) }).some(
      (mistake) => !hasWhatItLacked(correction, directoryOf(mistake, directory ?? cwd), process.env.PATH ?? ""),
    ),
  );
  if (!guard || !(await import("../../../platform/home/fired.js")).isFirstAttempt(home, session ?? "", command))
    return null;
  return client.hooks.deny(stopMessage(guard.cluster, guard.advice));
}

async function loadGuardsOnTrial(invocation: HookInvocation): Promise<GuardFile[]> {
  const trials = readRunningTrials(invocation.home, invocation.client.name).filter(({ guard }) => guard !== null);
  if (trials.length === 0) return [];
  return (await import("./enrol.js")).treatedIn(trials, invocation).flatMap(({ guard }) => guard ?? []);
}

/** Whether the command now has what it lacked: the program is installed, the script executable, or the file there. */
function hasWhatItLacked({ command, lacks }: GuardRule, directory: string | null, path: string): boolean {
  const [word = ""] = command;
  if (lacks === "file") return directory !== null && existsSync(resolve(directory, command.at(-1) ?? ""));
  if (lacks === "permission") return directory !== null && isExecutable(resolve(directory, word));
  return lacks === "program" && path.split(delimiter).some((folder) => existsSync(join(folder, word)));
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch (error) {
    if (["EACCES", "ENOENT", "ENOTDIR"].includes(systemCodeOf(error) ?? "")) return false;
    throw error;
  }
}

import { workingDirectory } from "../clients/shared/transcripts/tool-arguments.js";
import { isInScope, rootOf } from "../core/model/fix.js";
import { stopMessage } from "../core/model/guard-message.js";
import { asObject, asString, type JsonObject } from "../core/model/json.js";
import { type GuardFile, loadGuards } from "../platform/home/guards.js";
import { trialsFor } from "../platform/home/trial-files.js";
import { projectOf } from "../platform/system/project.js";
import { isCured } from "./cured.js";
import type { HookInvocation } from "./event.js";

/** The reply to a `PreToolUse` event. Null lets the call through. */
export async function respond(invocation: HookInvocation): Promise<JsonObject | null> {
  const { home, userHome, client, session, cwd, payload } = invocation;
  const input = asObject(payload.tool_input);
  const command = asString(input.command);
  if (payload.tool_name !== client.hooks.shellTool || command === null) return null;

  const project = cwd === null ? null : projectOf(cwd, userHome);
  const guards = [...loadGuards(home), ...(await guardsOnTrial(invocation))].filter(({ scope }) =>
    isInScope(scope, project),
  );
  if (guards.length === 0) return null;

  const { directoryOf, MAX_COMMAND_LENGTH, parseCommandLine } = await import("../core/shell/parse.js");
  const { mistakesIn } = await import("../core/shell/guard.js");
  if (command.length > MAX_COMMAND_LENGTH) return null;
  const line = parseCommandLine(command);
  const directory = client.hooks.seeDirectory ? workingDirectory(cwd, input.dir_path) : null;
  const guard = guards.find(({ correction, scope }) =>
    mistakesIn(correction, line, { directory, project: rootOf(scope, project) }).some(
      (mistake) => !isCured(correction, directoryOf(mistake, directory ?? cwd), process.env.PATH ?? ""),
    ),
  );
  if (!guard || !(await import("./retries.js")).isFirstAttempt(home, session ?? "", command)) return null;
  return client.hooks.deny(stopMessage(guard.cluster, guard.advice));
}

async function guardsOnTrial(invocation: HookInvocation): Promise<GuardFile[]> {
  const trials = trialsFor(invocation.home, invocation.client.name).filter(({ guard }) => guard !== null);
  if (trials.length === 0) return [];
  return (await import("./enrol.js")).treatedIn(trials, invocation).flatMap(({ guard }) => guard ?? []);
}

import type { HookInvocation } from "../../../clients/shared/hooks/invocation.js";
import { isInScope } from "../../../core/model/fix.js";
import { stopMessage } from "../../../core/model/guard-message.js";
import type { JsonObject } from "../../../core/model/json.js";
import { isFirstAttempt } from "../../../platform/home/fired.js";
import { type GuardFile, loadGuards } from "../../../platform/home/guards.js";
import { readRunningTrials } from "../../../platform/home/trial-files.js";
import { findProject } from "../../../platform/system/project.js";

/** The reply to a `PreToolUse` event, which stops the call if a guard matches it. Null lets the call through. */
export async function enforceGuards(invocation: HookInvocation): Promise<JsonObject | null> {
  const { home, userHome, client, session, cwd, shellCall } = invocation;
  if (shellCall === null) return null;
  const { command } = shellCall;
  const all = [...loadGuards(home), ...(await loadGuardsOnTrial(invocation, command))];
  const likely = all.filter((guard) => mayMatch(guard, command));
  if (likely.length === 0) return null;

  const project = cwd === null ? null : findProject(cwd, userHome);
  const guards = likely.filter(({ scope }) => isInScope(scope, project));
  if (guards.length === 0) return null;
  const directory = client.hooks.seesDirectory ? shellCall.directory : null;
  const guard = (await import("./matcher.js")).findGuard(guards, { command, directory, cwd, project });
  if (!guard || !isFirstAttempt(home, session ?? "", command)) return null;
  return client.hooks.deny(stopMessage(guard.cluster, guard.advice));
}

async function loadGuardsOnTrial(invocation: HookInvocation, command: string): Promise<GuardFile[]> {
  const running = readRunningTrials(invocation.home, invocation.client.name);
  const trials = running.filter(({ guard }) => guard !== null && mayMatch(guard, command));
  if (trials.length === 0) return [];
  return (await import("./enrol.js")).treatedIn(trials, invocation).flatMap(({ guard }) => guard ?? []);
}

/**
 * False for most commands, which saves loading the shell's parser. Quotes and backslashes may split a word, so only
 * letters and digits are compared. `$'…'` may spell any word.
 */
function mayMatch({ correction }: GuardFile, command: string): boolean {
  const letters = (text: string): string => text.replace(/\W/g, "");
  const spelt = letters(command);
  return command.includes("$'") || correction.command.every((word) => spelt.includes(letters(word)));
}

import { existsSync, readFileSync } from "node:fs";
import { contextReply, type HookInvocation } from "../../../clients/shared/hooks/invocation.js";
import { isInScope } from "../../../core/model/fix.js";
import { asString, type JsonObject } from "../../../core/model/json.js";
import {
  ADVICE_FORMAT,
  type AdviceFile,
  type Answer,
  advicePath,
  wordsIn,
} from "../../../platform/home/advice-file.js";
import { readRunningTrials } from "../../../platform/home/trial-files.js";
import { isInRunFolder } from "../../../platform/system/own-runs.js";
import { findProject } from "../../../platform/system/project.js";

/** The reply to a shell call that has ended: advice, if it failed in a way that a proven or approved fix answers. */
export async function advise(invocation: HookInvocation): Promise<JsonObject | null> {
  const { home, userHome, client, cwd, shellCall, payload } = invocation;
  const path = advicePath(home, client.name);
  if (shellCall === null || payload.is_interrupt === true) return null;
  if (!existsSync(path) || isInRunFolder(cwd ?? "")) return null;

  const report = asString(client.hooks.reportIn(payload)) ?? "";
  const words = wordsIn(report);
  const { format, answers }: AdviceFile = JSON.parse(readFileSync(path, "utf8"));
  if (format !== ADVICE_FORMAT) return null;
  const likely = answers.filter(({ clues }) => clues.every((clue) => words.has(clue)));
  if (likely.length === 0) return null;
  const project = cwd === null ? null : findProject(cwd, userHome);
  const inScope = likely.filter(({ scope }) => isInScope(scope, project));
  if (inScope.length === 0) return null;

  const { labelSignature, rewordingOf } = await import("./labeller.js");
  const signature = labelSignature({ home, client: client.name, report, ...shellCall });
  const answer = inScope.find((each) => each.signature === signature);
  if (!answer || (await isOnTrial(answer, invocation))) return null;
  const { advice } = (answer.note && rewordingOf(answer.advice, answer.note)) ?? answer;
  return contextReply(invocation, `Flywheel has seen this failure before. ${advice}`);
}

/** A session in a field trial's control arm must get no advice. Nor must a treated one, or the trial would credit its fix with this advice. */
async function isOnTrial({ trials }: Answer, invocation: HookInvocation): Promise<boolean> {
  const running = readRunningTrials(invocation.home, invocation.client.name).filter(({ id }) => trials.includes(id));
  return running.length > 0 && (await import("./enrol.js")).isEnrolledIn(running, invocation);
}

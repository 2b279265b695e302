import type { HookInvocation } from "../../clients/shared/hooks/invocation.js";
import { asString, type JsonObject } from "../../core/model/json.js";
import { safeHookName } from "../../core/redact/names.js";
import { appendRow, type CaptureEvent, isMarkedForgotten } from "../../platform/home/capture-log.js";
import { readCheckout, readHead } from "../../platform/system/checkout.js";
import { isInRunFolder } from "../../platform/system/own-runs.js";
import { findCheckout, findProject } from "../../platform/system/project.js";

/** The hook's part in `promote`: logs where a turn began and ended, and which commands failed. It keeps no text. */
export function recordTurn(invocation: HookInvocation): void {
  const { home, userHome, session, cwd, at, payload } = invocation;
  if (session === null || isInRunFolder(cwd ?? "")) return;
  const project = cwd === null ? null : safeHookName(findProject(cwd, userHome));
  if (isMarkedForgotten(home, session, project)) return;
  const observation = observe(invocation, cwd === null ? null : findCheckout(cwd, userHome));
  const turn = asString(payload.prompt_id ?? payload.turn_id);
  if (observation) appendRow(home, { format: 1, at, session, turn, project, ...observation });
}

function observe({ event, payload, userHome }: HookInvocation, folder: string | null): CaptureEvent | null {
  if (event === "PostToolUseFailure") return failureIn(payload);
  // A subagent's turn carries its parent's session, and would be taken for one of the parent's.
  if (asString(payload.agent_id) !== null) return null;
  const machine = { env: process.env, userHome, platform: process.platform };
  if (event === "Stop") return { event: "stop", checkout: folder === null ? null : readHead(folder, machine) };
  if (event !== "UserPromptSubmit") return null;
  return { event: "prompt", checkout: folder === null ? null : readCheckout(folder, machine) };
}

function failureIn({ tool_use_id, error, is_interrupt }: JsonObject): CaptureEvent | null {
  const call = asString(tool_use_id);
  if (call === null || is_interrupt === true) return null;
  const code = /^Exit code (\d{1,10})\b/.exec(asString(error) ?? "")?.[1];
  return { event: "failure", call, exitCode: code === undefined ? null : Number(code) };
}

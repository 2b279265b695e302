import { sum, wordSet } from "../../core/model/collections.js";
import type { Tokens } from "../../core/model/episode.js";
import { asNumber, asObject, isObject, type JsonObject, type Outline, whole } from "../../core/model/json.js";

export const BOOKKEEPING = wordSet(`assistant.fusion_phase_completed assistant.fusion_phase_failed assistant.reasoning
  assistant.turn_end assistant.turn_start external_tool.completed external_tool.requested hook.end hook.start
  permission.assentDetected permission.carriedForward permission.contextualAuthorization
  permission.messageAuthorization permission.messageAuthorizationDegraded permission.messageAuthorizationRead
  permission.requested session.auto_mode_resolved session.autopilot_objective_changed session.binary_asset
  session.canvas.recorded session.canvas.removed session.compaction_complete session.compaction_start
  session.completion_receipt session.context_cleared session.error session.fusion_completed session.fusion_resolved
  session.fusion_route_failed session.handoff session.info session.mode_changed session.mode_notice_delivered
  session.model_deselected session.permission_recovery session.permissions_changed session.plan_changed
  session.remote_steerable_changed session.schedule_cancelled session.schedule_created session.schedule_rearmed
  session.session_limits_changed session.task_complete session.truncation session.usage_checkpoint session.warning
  session.workspace_file_changed skill.invoked subagent.completed subagent.configured subagent.deselected
  subagent.failed subagent.selected system.message tool_search.activated`);

export const OUTLINE: Outline = {
  fields: {
    ...whole("type id timestamp agentId"),
    data: {
      ...whole(`sessionId context cwd branch selectedModel newModel currentModel model modelMetrics content source
        isAutopilotContinuation outputTokens chunkIndex parentToolCallId toolCallId toolName arguments success error
        shellExecution kind`),
      result: whole("content kind"),
    },
  },
  ignored: { field: "type", values: BOOKKEEPING },
};

export function recognises({ type, data }: JsonObject): boolean {
  return type === "session.start" && isObject(data) && typeof data.sessionId === "string";
}

export const NO_TOKENS: Tokens = { input: 0, cached: 0, output: 0 };

/** Adds up the `modelMetrics` of a shutdown, whose input includes the cache. */
export function totalsIn(modelMetrics: unknown): Tokens {
  const usages = Object.values(asObject(modelMetrics)).map((metrics) => asObject(asObject(metrics).usage));
  const count = (name: string): number => sum(usages, (usage) => asNumber(usage[name]) ?? 0);
  const cached = count("cacheReadTokens");
  return { input: count("inputTokens") - cached, cached, output: count("outputTokens") };
}

/**
 * What a run of the client used beyond the `reportedOutput` of its own messages. Nothing says whether the totals of a
 * resumed session include the `earlier` ones, so they are taken to if they have room for them.
 */
export function unreportedTokens(totals: Tokens, earlier: Tokens, reportedOutput: number): Tokens {
  const output = totals.output - reportedOutput;
  const carriesOn = output >= earlier.output && totals.input >= earlier.input && totals.cached >= earlier.cached;
  const counted = carriesOn ? earlier : NO_TOKENS;
  return {
    input: totals.input - counted.input,
    cached: totals.cached - counted.cached,
    output: Math.max(output - counted.output, 0),
  };
}

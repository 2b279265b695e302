import { wordSet } from "../../core/model/collections.js";
import { isObject, type JsonObject, type Outline, whole } from "../../core/model/json.js";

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

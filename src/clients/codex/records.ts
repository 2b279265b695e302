import { wordSet } from "../../core/model/collections.js";
import { asObject, asString, isObject, type JsonObject } from "../../core/model/json.js";

/** A record without its envelope. `kind` is as in `event_msg/token_count` or `item/CommandExecution`. */
export interface RolloutEntry {
  readonly kind: string;
  readonly body: JsonObject;
}

const within = (envelope: string, types: string): string[] => [...wordSet(types)].map((type) => `${envelope}/${type}`);

/** These repeat what other records hold, or say nothing about a prompt, a call of the client's or a reply's cost. */
export const BOOKKEEPING: ReadonlySet<string> = new Set([
  ...wordSet(`state compacted world_state token_usage_record inter_agent_communication retained_context realtime_item
    inter_agent_communication_metadata security_risk_score`),
  ...within(
    "response_item",
    `agent_message reasoning web_search_call image_generation_call tool_search_call tool_search_output
    additional_tools ghost_snapshot compaction compaction_summary context_compaction configuration_update`,
  ),
  ...within(
    "event_msg",
    `task_started task_complete turn_started turn_complete turn.completed agent_message agent_reasoning
    agent_reasoning_raw_content context_compacted entered_review_mode exited_review_mode patch_apply_end web_search_end
    image_generation_end view_image_tool_call sub_agent_activity thread_name_updated thread_settings_applied
    thread_goal_updated thread_rolled_back undo_completed error guardian_assessment collab_agent_spawn_end
    collab_agent_interaction_end collab_waiting_end collab_close_end collab_resume_end dynamic_tool_call_request
    dynamic_tool_call_response`,
  ),
  ...within(
    "item",
    `AgentMessage Reasoning Plan HookPrompt FunctionCallOutput DynamicToolCall CollabAgentToolCall SubAgentActivity
    WebSearch ImageView ImageGeneration FileChange Extension Sleep EnteredReviewMode ExitedReviewMode ContextCompaction`,
  ),
]);

const ENVELOPES = wordSet("session_meta turn_context response_item event_msg");
const BARE_HEADER_FIELDS = wordSet("id timestamp instructions git");

export function recognises(record: JsonObject): boolean {
  return (isObject(record.payload) && ENVELOPES.has(asString(record.type) ?? "")) || isBareHeader(record);
}

/** The earliest rollouts have no envelopes: this header, then the conversation's items, with no times. */
function isBareHeader(record: JsonObject): boolean {
  const hasIdentity = /^[\da-f-]{36}$/.test(asString(record.id) ?? "") && typeof record.timestamp === "string";
  return hasIdentity && Object.keys(record).every((field) => BARE_HEADER_FIELDS.has(field));
}

export function entryOf(record: JsonObject): RolloutEntry {
  const type = typeOf(record);
  if (!isObject(record.payload)) {
    if (isBareHeader(record)) return { kind: "session_meta", body: record };
    if (type === "message") return { kind: "bare_message", body: record };
    return { kind: asString(record.record_type) ?? `response_item/${type}`, body: record };
  }
  const { payload } = record;
  if (type !== "event_msg" && type !== "response_item") return { kind: type, body: payload };
  if (payload.type !== "item_completed") return { kind: `${type}/${typeOf(payload)}`, body: payload };
  const item = asObject(payload.item);
  return { kind: `item/${typeOf(item)}`, body: item };
}

function typeOf({ type }: JsonObject): string {
  return asString(type) ?? "(no type)";
}

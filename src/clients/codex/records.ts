import { wordSet } from "../../core/model/collections.js";
import { asObject, asString, asTime, isObject, type JsonObject } from "../../core/model/json.js";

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

/**
 * The copy of its parent's history that a fork begins with, in versions whose forks do not point to it. The copy is
 * stamped with the time of the fork, and nothing marks its end.
 */
export interface ForkCopy {
  readonly forkedAt: number;
  /** The time of the latest copied record, or null once the copy has shown a turn whose id holds its time. */
  readonly copiedAt: number | null;
}

/** The copy is written in one go, so a pause ends it. */
const PAUSE_MS = 500;

export function startForkCopy(threadId: string, at: number | null): ForkCopy {
  return { forkedAt: timeInId(threadId) ?? at ?? 0, copiedAt: at ?? 0 };
}

/** Null if this record is the first of the fork's own. */
export function continueForkCopy(copy: ForkCopy, record: JsonObject): ForkCopy | null {
  const turnStartedAt = timeInId(asString(asObject(record.payload).turn_id));
  if (turnStartedAt !== null) return turnStartedAt < copy.forkedAt ? { ...copy, copiedAt: null } : null;
  const at = asTime(record.timestamp);
  if (copy.copiedAt === null || at === null) return copy;
  return at - copy.copiedAt < PAUSE_MS ? { ...copy, copiedAt: Math.max(at, copy.copiedAt) } : null;
}

/** A UUID of version 7 begins with the time at which it was made. */
function timeInId(id: string | null): number | null {
  const match = /^([\da-f]{8})-([\da-f]{4})-7/.exec(id ?? "");
  return match && Number.parseInt(`${match[1]}${match[2]}`, 16);
}

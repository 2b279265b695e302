import { asObject, asString, type JsonObject } from "../../core/model/json.js";
import { entryOf } from "./records.js";

const PROMPT_OR_RESULT = /^(?:event_msg\/user_message|item\/UserMessage|response_item\/\w+_call_output)$/;

/** Whether the model is next to speak after this record. To cut anywhere else could leave reasoning without its call. */
export function awaitsReply(record: JsonObject): boolean {
  return PROMPT_OR_RESULT.test(entryOf(record).kind);
}

/** From a rollout's first record: the commit that the session began at. */
export function startingCommit(header: JsonObject): string | null {
  return asString(asObject(entryOf(header).body.git).commit_hash);
}

/** A fork may hold only a pointer to its parent's records. */
export function isWhole(header: JsonObject): boolean {
  return !entryOf(header).body.history_base;
}

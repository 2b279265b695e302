import type { JsonObject } from "../../core/model/json.js";

/** Whether the model is next to speak after this record, which is a prompt or a tool's result. */
export function awaitsReply(record: JsonObject): boolean {
  return record.type === "user" && record.isSidechain !== true;
}

import type { JsonObject } from "../../core/model/json.js";

/** Whether the model is next to speak after this record, which is a prompt or the tools' results. */
export function awaitsReply(record: JsonObject): boolean {
  return record.type === "user";
}

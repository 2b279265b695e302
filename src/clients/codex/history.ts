import { asObject, asString } from "../../core/model/json.js";
import type { HistoryFormat } from "../shared/headless.js";
import { entryOf } from "./records.js";

/** To cut anywhere else could leave reasoning without its call. */
const PROMPT_OR_RESULT = /^(?:event_msg\/user_message|item\/UserMessage|response_item\/\w+_call_output)$/;

export const HISTORY: HistoryFormat = {
  awaitsReply: (record) => PROMPT_OR_RESULT.test(entryOf(record).kind),
  startingCommit: (header) => asString(asObject(entryOf(header).body.git).commit_hash),
  // A fork may hold only a pointer to its parent's records.
  isWhole: (header) => !entryOf(header).body.history_base,
};

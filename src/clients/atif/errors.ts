import type { Rule } from "../../core/model/rule.js";
import { ERRORS as CLAUDE_CODE_ERRORS } from "../claude-code/errors.js";
import { ERRORS as CODEX_ERRORS } from "../codex/errors.js";
import { MALFORMED_REPLY, ERRORS as MINI_SWE_AGENT_ERRORS } from "../mini-swe-agent/errors.js";
import * as shared from "../shared/transcripts/causes.js";

export const TERMINUS_PARSE_ERROR = /^Previous response had parsing errors:/;
export const TERMINUS_TIMEOUT = /^Previous command:\n.*?\n\n(?<message>The previous command timed out after [^\n]*)/s;

/** A trajectory holds the errors of whichever agent it was converted from. The last are OpenHands's and Terminus's. */
export const ERRORS: readonly Rule[] = [
  ...CLAUDE_CODE_ERRORS,
  ...CODEX_ERRORS,
  ...MINI_SWE_AGENT_ERRORS,
  { ...shared.EDIT_TEXT_NOT_FOUND, patterns: [/^ERROR:\s+(?<message>No replacement was performed, old_str)/] },
  { ...shared.TOOL_PATH_NOT_FOUND, patterns: [/^ERROR:\s+(?<message>Invalid `path` parameter.* does not exist)/] },
  { ...shared.COMMAND_TIMED_OUT, patterns: [TERMINUS_TIMEOUT] },
  { ...MALFORMED_REPLY, patterns: [TERMINUS_PARSE_ERROR] },
];

import type { Rule, Rulebook } from "../../../../core/model/rule.js";
import * as cause from "./causes.js";

/** make, Ninja and just. */
export const TASK_RUNNERS: Partial<Rulebook> = {
  mistakes: [
    {
      ...cause.MISSING_PATH,
      patterns: [/^(?<program>g?make): \*\*\* (?<subject>\S+): No such file or directory\. {2}Stop/m],
    },
    { ...cause.OUTSIDE_PROJECT, patterns: [/^ninja: error: loading 'build\.ninja'/m, /^error: [Nn]o justfile found/m] },
    { ...cause.UNKNOWN_SCRIPT, patterns: [/^ninja: error: unknown target '(?<subject>[^'\n]+)'/m] },
  ],
  lastResorts: [{ ...cause.SYNTAX_ERROR, patterns: [/^\S+:\d+: \*\*\* missing separator/m] }],
};

/** All that a runner says when one of its steps fails. */
export const FAILED_TASK_RULE: Rule = {
  ...cause.FAILING_CHECKS,
  patterns: [
    /^g?make(?:\[\d+\])?: \*\*\* \[.*\] Error \d+$/m,
    /^error: [Rr]ecipe `[\w:-]+` failed /m,
    /^BUILD FAILED in \d/m,
  ],
};

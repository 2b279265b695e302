import type { Rule, Rulebook } from "../../../../core/model/rule.js";
import { FAILING_CHECKS, MISSING_PATH, OUTSIDE_PROJECT, SYNTAX_ERROR, UNKNOWN_SCRIPT } from "./causes.js";

/** make, Ninja and just. */
export const TASK_RUNNERS: Partial<Rulebook> = {
  mistakes: [
    {
      ...MISSING_PATH,
      patterns: [/^(?<program>g?make): \*\*\* (?<subject>\S+): No such file or directory\. {2}Stop/m],
    },
    { ...OUTSIDE_PROJECT, patterns: [/^ninja: error: loading 'build\.ninja'/m, /^error: [Nn]o justfile found/m] },
    { ...UNKNOWN_SCRIPT, patterns: [/^ninja: error: unknown target '(?<subject>[^'\n]+)'/m] },
  ],
  lastResorts: [{ ...SYNTAX_ERROR, patterns: [/^\S+:\d+: \*\*\* missing separator/m] }],
};

/** All that a runner says when one of its steps fails. */
export const FAILED_TASK_RULE: Rule = {
  ...FAILING_CHECKS,
  patterns: [
    /^g?make(?:\[\d+\])?: \*\*\* \[.*\] Error \d+$/m,
    /^error: [Rr]ecipe `[\w:-]+` failed /m,
    /^BUILD FAILED in \d/m,
  ],
};

import type { Rulebook } from "../../../../core/model/rule.js";
import * as cause from "./causes.js";
import { wrongVersionOf } from "./causes.js";

/** PHP, Composer and PHPUnit. */
export const PHP: Partial<Rulebook> = {
  mistakes: [
    { ...wrongVersionOf("PHP"), patterns: [/^ +- .* but your php version \S+ does not satisfy/m] },
    { ...cause.ENTRY_POINT_NOT_FOUND, patterns: [/^Could not open input file: (?:[^\s/]*\/)*(?<subject>[^\s/]+)/m] },
    { ...cause.OUTSIDE_PROJECT, patterns: [/^Composer could not find a composer\.json/m] },
    { ...cause.UNKNOWN_SCRIPT, patterns: [/^ +Script "(?<subject>[\w:.-]+)" is not defined in this package/m] },
    { ...cause.UNKNOWN_SUBCOMMAND, patterns: [/^ +Command "(?<subject>[\w:-]+)" is not defined\./m] },
    { ...cause.UNKNOWN_OPTION, patterns: [/^ +The "(?<subject>-[\w-]+)" option does not exist/m] },
    {
      ...cause.PACKAGE_NOT_FOUND,
      patterns: [/^ +- Root composer\.json requires (?<subject>[\w./-]+)(?: \S+)?, it could not be found/m],
    },
  ],
  reports: [{ ...cause.FAILING_TESTS, patterns: [/^Tests: \d+, Assertions: \d+, (?:Errors|Failures): [1-9]/m] }],
  lastResorts: [
    { ...cause.SYNTAX_ERROR, patterns: [/^(?:PHP )?Parse error: .* on line \d+$/m] },
    { ...cause.CRASH, patterns: [/^(?:PHP )?Fatal error: +Uncaught /m] },
  ],
};

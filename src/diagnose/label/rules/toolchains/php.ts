import type { Rulebook } from "../../../../core/model/rule.js";
import {
  CRASH,
  ENTRY_POINT_NOT_FOUND,
  FAILING_TESTS,
  OUTSIDE_PROJECT,
  PACKAGE_NOT_FOUND,
  SYNTAX_ERROR,
  UNKNOWN_OPTION,
  UNKNOWN_SCRIPT,
  UNKNOWN_SUBCOMMAND,
  wrongVersionOf,
} from "./causes.js";

/** PHP, Composer and PHPUnit. */
export const PHP: Partial<Rulebook> = {
  mistakes: [
    { ...wrongVersionOf("PHP"), patterns: [/^ +- .* but your php version \S+ does not satisfy/m] },
    { ...ENTRY_POINT_NOT_FOUND, patterns: [/^Could not open input file: (?:[^\s/]*\/)*(?<subject>[^\s/]+)/m] },
    { ...OUTSIDE_PROJECT, patterns: [/^Composer could not find a composer\.json/m] },
    { ...UNKNOWN_SCRIPT, patterns: [/^ +Script "(?<subject>[\w:.-]+)" is not defined in this package/m] },
    { ...UNKNOWN_SUBCOMMAND, patterns: [/^ +Command "(?<subject>[\w:-]+)" is not defined\./m] },
    { ...UNKNOWN_OPTION, patterns: [/^ +The "(?<subject>-[\w-]+)" option does not exist/m] },
    {
      ...PACKAGE_NOT_FOUND,
      patterns: [/^ +- Root composer\.json requires (?<subject>[\w./-]+)(?: \S+)?, it could not be found/m],
    },
  ],
  reports: [{ ...FAILING_TESTS, patterns: [/^Tests: \d+, Assertions: \d+, (?:Errors|Failures): [1-9]/m] }],
  lastResorts: [
    { ...SYNTAX_ERROR, patterns: [/^(?:PHP )?Parse error: .* on line \d+$/m] },
    { ...CRASH, patterns: [/^(?:PHP )?Fatal error: +Uncaught /m] },
  ],
};

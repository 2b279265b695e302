import type { Rulebook } from "../../../../core/model/rule.js";
import { COMPILE_ERRORS, FAILING_TESTS, OUTSIDE_PROJECT } from "./causes.js";

/** SwiftPM and xcodebuild. */
export const SWIFT: Partial<Rulebook> = {
  mistakes: [{ ...OUTSIDE_PROJECT, patterns: [/^error: Could not find Package\.swift in this directory/m] }],
  reports: [
    {
      ...FAILING_TESTS,
      patterns: [
        /^[\t ]*Executed \d+ tests?, with (?:\d+ tests? skipped and )?[1-9]\d* failures? \(\d+ unexpected\)/m,
        /^\*\* TEST FAILED \*\*/m,
      ],
    },
    { ...COMPILE_ERRORS, patterns: [/^\*\* (?:TEST )?BUILD FAILED \*\*/m] },
  ],
};

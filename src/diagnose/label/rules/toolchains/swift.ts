import type { Rulebook } from "../../../../core/model/rule.js";
import * as cause from "./causes.js";

/** SwiftPM and xcodebuild. */
export const SWIFT: Partial<Rulebook> = {
  mistakes: [{ ...cause.OUTSIDE_PROJECT, patterns: [/^error: Could not find Package\.swift in this directory/m] }],
  reports: [
    {
      ...cause.FAILING_TESTS,
      patterns: [
        /^[\t ]*Executed \d+ tests?, with (?:\d+ tests? skipped and )?[1-9]\d* failures? \(\d+ unexpected\)/m,
        /^\*\* TEST FAILED \*\*/m,
      ],
    },
    { ...cause.COMPILE_ERRORS, patterns: [/^\*\* (?:TEST )?BUILD FAILED \*\*/m] },
  ],
};

import type { Rulebook } from "../../../../core/model/rule.js";
import * as cause from "./causes.js";
import { friction } from "./causes.js";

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

/** Dart and Flutter. */
export const DART: Partial<Rulebook> = {
  reports: [{ ...cause.FAILING_TESTS, patterns: [/^\d+:\d\d \+\d+(?: ~\d+)? -\d+: Some tests failed\./m] }],
};

export const PERL_AND_R: Partial<Rulebook> = {
  mistakes: [
    {
      ...friction("perl-module-not-found", "module_not_found", "The Perl module `{subject}` cannot be loaded"),
      spell: (path) => path.replaceAll("/", "::"),
      patterns: [/^Can't locate (?<subject>[\w/]+)\.pm in @INC/m],
    },
    {
      ...friction("r-package-not-found", "module_not_found", "The R package `{subject}` cannot be loaded"),
      patterns: [/^Error\b.*(?:\n *)?there is no package called ['‘](?<subject>[\w.]+)/m],
    },
  ],
};

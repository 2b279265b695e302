import type { Rulebook } from "../../../../core/model/rule.js";
import * as cause from "./causes.js";
import { friction } from "./causes.js";

/** TypeScript, Jest, Vitest, Mocha, Playwright, ESLint and Prettier. */
export const NODE_CHECKS: Partial<Rulebook> = {
  mistakes: [
    {
      ...cause.UNKNOWN_OPTION,
      patterns: [
        /^error TS502[35]: Unknown compiler option '(?<subject>-[\w-]+)'/m,
        /^● Unrecognized CLI Parameter:\n\n {2}Unrecognized option "(?<subject>[\w-]+)"/m,
        /^ {2}Option "(?<subject>\w+)" was replaced by "--/m,
        /^Invalid option '(?<subject>-[\w-]+)' - perhaps you meant/m,
      ],
    },
    {
      ...cause.OUTSIDE_PROJECT,
      patterns: [
        /^error TS505[78]: /m,
        /^Error: Could not find a config file based on provided values/m,
        /^ESLint couldn't find an? (?:eslint\.config|configuration file)/m,
      ],
    },
    {
      ...cause.ENTRY_POINT_NOT_FOUND,
      patterns: [
        /^error TS6053: File '(?:[^'/\n]*\/)*(?<subject>[^'/\n]+)' not found/m,
        /^(?:\[error\] )?No files matching the pattern (?:were found: )?"(?:[^"/\n]*\/)*(?<subject>[^"/\n]+)\/?"/m,
      ],
    },
    {
      ...cause.NO_TESTS_SELECTED,
      patterns: [/^No test(?:s| files) found, exiting with code 1/m, /^Error: No test files found/m],
    },
  ],
  reports: [
    // A test file that cannot import a package is reported as failed, so this must come first.
    {
      ...cause.NODE_MODULE_NOT_FOUND,
      patterns: [
        /● Test suite failed to run\n\n +Cannot find module '(?<subject>(?:@[\w.-]+\/)?\w[\w.-]*)/,
        /^ FAIL .* \]\nError: Cannot find package '(?<subject>(?:@[\w.-]+\/)?\w[\w.-]*)/m,
      ],
    },
    {
      ...friction("playwright-browser-missing", "command_not_found", "Playwright's browsers are not installed"),
      patterns: [/: Executable doesn't exist at .*ms-playwright/],
    },
    { ...cause.FAILING_TESTS, patterns: [/^(?:Test Suites:| Test Files) +[1-9]\d* failed/m] },
    { ...cause.LINT_FINDINGS, patterns: [/^ESLint found too many warnings/m] },
  ],
  lastResorts: [{ ...cause.SYNTAX_ERROR, patterns: [/^\[error\] \S+: SyntaxError: /m] }],
};

import type { Rulebook } from "../../../../core/model/rule.js";
import * as cause from "./causes.js";
import { friction } from "./causes.js";

/** Python, pytest, unittest, mypy, Ruff and Black. */
export const PYTHON: Partial<Rulebook> = {
  mistakes: [
    {
      ...friction(
        "python-module-run-as-script",
        "usage_error",
        "A module of a Python package is run as a script, not with `-m`",
      ),
      patterns: [/^ImportError: attempted relative import with no known parent package/m],
    },
    {
      ...cause.PYTHON_MODULE_NOT_FOUND,
      patterns: [/: Error while finding module specification for .*No module named '(?<subject>[\w.]+)/],
    },
    {
      ...cause.UNKNOWN_OPTION,
      patterns: [/^python[\d.]* -m (?<program>\w+): error: unrecognized arguments: (?<subject>-[\w-]+)/m],
    },
    {
      ...cause.ENTRY_POINT_NOT_FOUND,
      patterns: [
        /^(?:[^\s/]*\/)*(?<subject>[^\s/]+): error: Cannot read file: No such file/m,
        /^E902 No such file or directory .*\n *--> (?:[^\s/]*\/)*(?<subject>[^\s/:]+)/m,
      ],
    },
    {
      ...cause.NO_TESTS_SELECTED,
      patterns: [
        /^ERROR: not found: \S+::/m,
        /^(?:=+ )?\d+ deselected(?:, \d+ warnings?)? in [\d.]+s/m,
        /^ImportError: Start directory is not importable/m,
      ],
    },
  ],
  reports: [
    // What unittest could not load, it reports as a failed test.
    {
      ...cause.PYTHON_MODULE_NOT_FOUND,
      patterns: [
        /^ImportError: Failed to import test module: .*\n(?:[T ].*\n){1,60}ModuleNotFoundError: No module named '(?<subject>[\w.]+)/m,
      ],
    },
    { ...cause.NO_TESTS_SELECTED, patterns: [/\(unittest\.loader\._FailedTest.*\n-+\nAttributeError: /] },
    { ...cause.FAILING_TESTS, patterns: [/^FAILED \(errors=\d+/m] },
    { ...cause.LINT_FINDINGS, patterns: [/^\d+ files? would be reformatted/m] },
  ],
  // Errors in collection or set-up come after the mistakes, because a missing module is often behind them.
  lastResorts: [{ ...cause.FAILING_TESTS, patterns: [/^=+ short test summary info =+\nERROR \S/m] }],
};

import type { Rulebook } from "../../../../core/model/rule.js";
import * as cause from "./causes.js";
import { friction } from "./causes.js";

export const BUN_AND_DENO: Partial<Rulebook> = {
  mistakes: [
    {
      ...friction("deno-permission", "permission", "Deno is run without `{subject}`"),
      patterns: [/^error: .*, run again with the (?<subject>--allow-\w+) flag/m],
    },
    {
      ...cause.NODE_MODULE_NOT_FOUND,
      patterns: [/^error: Import "(?<subject>(?:@[\w.-]+\/)?\w[\w.-]*)[^"\n]*" not a dependency/m],
    },
    { ...cause.ENTRY_POINT_NOT_FOUND, patterns: [/^error: Module not found "(?:[^"/\n]*\/)*(?<subject>[^"/\n]+)"/m] },
    { ...cause.UNKNOWN_SCRIPT, patterns: [/^Task not found: (?<subject>[\w:.-]+)/m], command: /^deno / },
    { ...cause.OUTSIDE_PROJECT, patterns: [/^error: Bun could not find a package\.json/m] },
    { ...cause.LOCKFILE_OUT_OF_DATE, patterns: [/^error: lockfile had changes, but lockfile is frozen/m] },
    {
      ...cause.PACKAGE_NOT_FOUND,
      patterns: [/^error: GET \S+\/(?<subject>[^\s/]+) - 404$/m],
      spell: (name) => name.replace(/%2f/i, "/"),
    },
    {
      ...cause.NO_TESTS_SELECTED,
      patterns: [/^The following filters did not match any test files/m, /^error: No test modules found/m],
    },
  ],
  reports: [
    { ...cause.FAILING_TESTS, patterns: [/^FAILED \| \d+ passed/m] },
    { ...cause.COMPILE_ERRORS, patterns: [/^TS\d+ \[ERROR\]: /m] },
    {
      ...cause.LINT_FINDINGS,
      patterns: [/^ +docs: \S+\.deno\.com\/lint\/rules\//m, /^error: Found \d+ not formatted file/m],
    },
  ],
  lastResorts: [
    {
      ...cause.CRASH,
      patterns: [
        /^error: Uncaught /m,
        /^(?<message>(?!Syntax)\w*[Ee]rror: .*)\n(?:.*\n){0,30}Bun v\d\S* (?:\(Linux|\(macOS|\(Windows) /m,
      ],
    },
  ],
};

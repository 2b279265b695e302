import type { Rulebook } from "../../../../core/model/rule.js";
import * as cause from "./causes.js";
import { friction, wrongVersionOf } from "./causes.js";

export const DOTNET: Partial<Rulebook> = {
  mistakes: [
    {
      ...friction("dotnet-not-restored", "usage_error", "A .NET project is built before its packages are restored"),
      patterns: [/: error NETSDK1004: /],
    },
    { ...wrongVersionOf(".NET"), patterns: [/: error NETSDK1045: /, /^ *A compatible \.NET SDK was not found/m] },
    { ...cause.OUTSIDE_PROJECT, patterns: [/^MSBUILD : error MSB1003: /m, /^Couldn't find a project to run\./m] },
    { ...cause.WRONG_ARGUMENTS, patterns: [/^MSBUILD : error MSB1011: /m] },
    {
      ...cause.ENTRY_POINT_NOT_FOUND,
      patterns: [/^MSBUILD : error MSB1009: .*\nSwitch: (?:[^\n/\\]*[/\\])*(?<subject>[^\n/\\]+)/m],
    },
    { ...cause.UNKNOWN_OPTION, patterns: [/^MSBUILD : error MSB1001: .*\n(?:.*\n){0,9}Switch: (?<subject>-[\w-]+)/m] },
    {
      ...cause.UNKNOWN_SUBCOMMAND,
      patterns: [/\ba \.NET program, but (?<program>dotnet)-(?<subject>[\w-]+) does not exist/],
    },
    { ...cause.PACKAGE_NOT_FOUND, patterns: [/: error NU110[12]: Unable to find package (?<subject>[\w.-]*\w)/] },
  ],
  reports: [
    { ...cause.FAILING_TESTS, patterns: [/^ *Failed! +- Failed: +[1-9]/m] },
    { ...cause.LINT_FINDINGS, patterns: [/\): error (?:WHITESPACE|IMPORTS|FINALNEWLINE|ENDOFLINE): /] },
  ],
  lastResorts: [{ ...cause.CRASH, patterns: [/^Unhandled exception\. [\w.]+/m] }],
};

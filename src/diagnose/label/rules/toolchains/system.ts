import type { Rulebook } from "../../../../core/model/rule.js";
import * as cause from "./causes.js";
import { friction } from "./causes.js";

/** APT, DNF and Homebrew. */
export const SYSTEM: Partial<Rulebook> = {
  mistakes: [
    {
      ...friction("package-manager-locked", "runtime_error", "`{program}` is locked by another process"),
      patterns: [/^E: Could not get lock /m, /^Error: A `brew .*` process has already locked /m],
    },
    {
      ...cause.PACKAGE_NOT_FOUND,
      patterns: [
        /^E: Unable to locate package (?<subject>\S+)/m,
        /^Error: Unable to find a match: (?<subject>\S+)/m,
        /^(?:Error|Warning): No available formula with the name "(?<subject>[^"\n]+)"/m,
      ],
    },
    { ...cause.PERMISSION_DENIED, patterns: [/^E: .*\(13: Permission denied\)/m] },
    {
      ...cause.UNKNOWN_SUBCOMMAND,
      patterns: [/^E: Invalid operation (?<subject>[\w-]+)/m, /^No such command: (?<subject>[\w-]+)\. Please use /m],
    },
    { ...cause.UNKNOWN_OPTION, patterns: [/^E: Command line option (?<subject>-[\w-]+) is not understood/m] },
  ],
};

import type { Rulebook } from "../../../../core/model/rule.js";
import * as cause from "./causes.js";
import { friction, wrongVersionOf } from "./causes.js";

export const GO: Partial<Rulebook> = {
  mistakes: [
    {
      ...friction(
        "go-package-without-dot",
        "usage_error",
        "`go` is given a folder without `./`, and looks for it in the standard library",
      ),
      patterns: [/^package \S+ is not in (?:std|GOROOT) \(/m],
    },
    { ...wrongVersionOf("Go"), patterns: [/^go: .{1,200} requires go >= \S+ \(running go /m] },
    { ...cause.LOCKFILE_OUT_OF_DATE, patterns: [/^go: (?:updates to go\.mod needed|inconsistent vendoring in )/m] },
    {
      ...cause.PACKAGE_NOT_FOUND,
      patterns: [/^go: (?<subject>[^\s@]+)@\S+ reading \S+(?:: 404 Not Found|: 410 Gone)/m],
    },
    {
      ...cause.OUTSIDE_PROJECT,
      patterns: [/^pattern \S+ directory prefix \S+ does not contain (?:main )?module/m, /^no Go files in \//m],
    },
    {
      ...cause.MISSING_PATH,
      patterns: [
        /^stat (?<subject>\S+): (?:directory not found|no such file or directory)/m,
        /^pattern \S+ lstat (?<subject>\S+): no such file or directory/m,
      ],
      command: /^(?:\S+ )?go /,
    },
    { ...cause.COMMAND_NOT_FOUND, patterns: [/^go: no such tool "(?<program>[\w.-]+)"/m] },
    {
      ...cause.PERMISSION_DENIED,
      patterns: [/^failed to initialize build cache at .*: (?:permission denied|operation not permitted|read-only)/m],
    },
  ],
  // These look like compile errors, so they must come before those.
  reports: [
    {
      ...friction("go-module-not-found", "module_not_found", "No module in go.mod provides the package `{subject}`"),
      patterns: [/^\S+ no required module provides package (?<subject>[^\s;:]+)/m],
    },
    { ...cause.LOCKFILE_OUT_OF_DATE, patterns: [/^\S+ missing go\.sum entry for /m] },
  ],
};

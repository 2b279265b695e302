import type { Rulebook } from "../../../../core/model/rule.js";
import * as cause from "./causes.js";
import { friction, wrongVersionOf } from "./causes.js";

export const RUST: Partial<Rulebook> = {
  mistakes: [
    {
      ...wrongVersionOf("Rust"),
      patterns: [/^error: rustc \S+ is not supported by the following/m, /^error: toolchain '\S+' is not installed/m],
    },
    {
      ...friction("rust-component-not-installed", "command_not_found", "Rust's `{subject}` is not installed"),
      patterns: [/^error: '(?<subject>[\w-]+)(?:\.exe)?' is not installed for the /m],
    },
    { ...cause.MISSING_PATH, patterns: [/^error: manifest path `(?<subject>[^`\n]+)` does not exist/m] },
    {
      ...cause.UNKNOWN_WORKSPACE_MEMBER,
      patterns: [/^error: package ID specification `[^`\n]+` did not match any packages/m],
    },
    {
      ...cause.UNKNOWN_SCRIPT,
      patterns: [
        /^error: no (?:bin|test|example|bench) target named `(?<subject>[\w-]+)`/m,
        /^error: no (?<subject>library) targets found in package/m,
      ],
    },
    { ...cause.OUTSIDE_PROJECT, patterns: [/^error: could not find `Cargo\.toml` in /m] },
    { ...cause.WRONG_ARGUMENTS, patterns: [/^error: unexpected argument '\w.*' found\n\nUsage: cargo /m] },
    { ...cause.WRONG_ARGUMENTS, patterns: [/^error: `cargo run` could not determine which binary/m] },
    {
      ...cause.UNKNOWN_DEPENDENCY_GROUP,
      patterns: [/^error: the package \S+ does not contain this feature: (?<subject>[\w/-]+)/m],
    },
    { ...cause.PACKAGE_NOT_FOUND, patterns: [/^error: no matching package named `(?<subject>[\w-]+)` found/m] },
    { ...cause.LOCKFILE_OUT_OF_DATE, patterns: [/^error: .*Cargo\.lock .* --(?:locked|frozen) was passed/m] },
    { ...cause.PERMISSION_DENIED, patterns: [/^Caused by:\n {2}Permission denied \(os error 13\)/m] },
  ],
  // Cargo ends each of these with "could not compile".
  reports: [
    {
      ...friction("rust-target-not-installed", "module_not_found", "Rust's target `{subject}` is not installed"),
      patterns: [/^ +(?:= )?note: the `(?<subject>[\w.-]+)` target may not be installed/m],
    },
    { ...cause.COMMAND_NOT_FOUND, patterns: [/^error: linker `(?<program>[\w.+-]+)` not found/m] },
    {
      ...cause.LINT_FINDINGS,
      patterns: [/^ += note: `-D clippy::|^ += note: `#\[deny\(clippy::/m, /^Diff in \S+\.rs(?::| at line )\d+/m],
    },
    { ...cause.COMPILE_ERRORS, patterns: [/^error: aborting due to /m] },
  ],
  lastResorts: [{ ...cause.CRASH, patterns: [/^thread '.*' \(\d+\) panicked at /m] }],
};

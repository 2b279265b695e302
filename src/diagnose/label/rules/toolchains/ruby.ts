import type { Rulebook } from "../../../../core/model/rule.js";
import * as cause from "./causes.js";
import { friction, wrongVersionOf } from "./causes.js";

/** Ruby, RubyGems, Bundler, Rake, RSpec, Minitest and RuboCop. */
export const RUBY: Partial<Rulebook> = {
  mistakes: [
    {
      ...friction("ruby-library-not-found", "module_not_found", "The Ruby library `{subject}` cannot be loaded"),
      patterns: [/(?:^LoadError:\s{1,3}|': )cannot load such file -- (?<subject>\w[\w-]*)/m],
    },
    {
      ...friction("gems-not-installed", "module_not_found", "The project's gems are not installed"),
      patterns: [/\bCould not find .{1,400} in locally installed gems/],
    },
    { ...wrongVersionOf("Ruby"), patterns: [/\bYour Ruby version is \S+ but your Gemfile specified/] },
    {
      ...cause.ENTRY_POINT_NOT_FOUND,
      patterns: [
        /^\S*ruby[\d.]*: No such file or directory -- (?:[^\s/]*\/)*(?<subject>[^\s/]+) \(LoadError\)/m,
        /^ {2}cannot load such file -- (?:[^\s/]*\/)+(?<subject>[^\s/]+_spec\.rb)$/m,
      ],
    },
    { ...cause.OUTSIDE_PROJECT, patterns: [/^No Rakefile found \(/m, /^Could not locate Gemfile/m] },
    { ...cause.COMMAND_NOT_FOUND, patterns: [/^bundler: command not found: (?<program>\S+)/m] },
    { ...cause.UNKNOWN_SCRIPT, patterns: [/^Don't know how to build task '(?<subject>[^'\n]+)'/m] },
    {
      ...cause.UNKNOWN_SUBCOMMAND,
      patterns: [
        /^Could not find command "(?<subject>[\w:-]+)"/m,
        /\(Gem::UnknownCommandError\)\n +Unknown command (?<subject>[\w-]+)/,
      ],
    },
    { ...cause.UNKNOWN_OPTION, patterns: [/^(?:invalid option: |Unknown switches ["'])(?<subject>-[\w-]+)/m] },
    { ...cause.PACKAGE_NOT_FOUND, patterns: [/^ERROR: {2}Could not find a valid gem '(?<subject>[\w.-]+)'/m] },
    { ...cause.PERMISSION_DENIED, patterns: [/^ERROR: .*\(Gem::FilePermissionError\)/m] },
  ],
  reports: [
    { ...cause.FAILING_TESTS, patterns: [/^\d+ runs, \d+ assertions, 0 failures, [1-9]\d* errors/m] },
    { ...cause.LINT_FINDINGS, patterns: [/^\d+ files? inspected, [1-9]\d* offenses? detected(?!.* corrected$)/m] },
  ],
  lastResorts: [
    // A file that cannot be loaded is often behind this, so it comes after the mistakes.
    { ...cause.FAILING_TESTS, patterns: [/^\d+ examples?, .* occurred outside of examples/m] },
    { ...cause.SYNTAX_ERROR, patterns: [/^\S+:\d+: syntax errors?\b.*\(SyntaxError\)/m] },
    {
      ...cause.CRASH,
      patterns: [
        /^\S+\.rb:\d+(?::in `|:in ')[^'\n]+': .* \([A-Z][\w:]+\)$/m,
        /^\tfrom \S+\.rb:\d+:in [`']/m,
        /^(?:rake|(?:bin\/)?rails) aborted!$/m,
      ],
    },
  ],
};

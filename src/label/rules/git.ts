import type { Rule } from "../../model/rule.js";

const GIT = /^(?:\S+ )?git /;

export const GIT_RULES: readonly Rule[] = [
  {
    cause: "git-push-behind-remote",
    class: "git_conflict",
    nature: "friction",
    title: "`git push` is rejected because the remote is ahead",
    patterns: [
      /^ ! \[rejected\] .*\((?:non-fast-forward|fetch first)\)/m,
      /^hint: Updates were rejected because the (?:tip|remote)/m,
    ],
    command: /\bgit .*\bpush\b/,
    unmistakable: true,
  },
  {
    cause: "git-add-ignored",
    class: "usage_error",
    nature: "friction",
    title: "`git add` is given a path that is ignored",
    patterns: [/^The following paths are ignored by one of your \.gitignore files/m],
    command: /\bgit .*\badd\b/,
    unmistakable: true,
  },
  {
    cause: "git-unknown-path",
    class: "file_not_found",
    nature: "friction",
    title: "`git` is given a path or revision that it does not know",
    patterns: [
      /^(?:fatal|error): (?:pathspec|ambiguous argument|path|bad revision|invalid object name) '(?<word>[^']+)'/m,
    ],
    command: GIT,
  },
  {
    cause: "git-lock",
    class: "git_conflict",
    nature: "friction",
    title: "`git` finds the repository locked by another process",
    patterns: [/(?:fatal|error): Unable to create '.*: File exists/],
    command: GIT,
  },
  {
    cause: "git-dirty-tree",
    class: "git_conflict",
    nature: "friction",
    title: "`git` refuses to overwrite uncommitted changes",
    patterns: [
      /^error: (?:Your local changes to the following files|cannot (?:pull with )?rebase: You have unstaged)/m,
    ],
    command: GIT,
  },
  {
    cause: "git-merge-conflict",
    class: "git_conflict",
    nature: "work",
    title: "A merge or rebase stops on conflicts",
    patterns: [/^CONFLICT \(/m, /^error: could not apply [0-9a-f]+/m],
    command: /\bgit .*\b(?:merge|rebase|pull|cherry-pick|revert|stash|am|apply)\b/,
    unmistakable: true,
  },
];

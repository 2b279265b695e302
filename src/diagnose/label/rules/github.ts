import type { Rule } from "../../../core/model/rule.js";

const GH = /^(?:\S+ )?gh /;

export const GITHUB_RULES: readonly Rule[] = [
  {
    cause: "gh-projects-classic",
    class: "usage_error",
    nature: "friction",
    title: "This `gh` is too old: it asks GitHub for classic projects, which are gone",
    patterns: [/^GraphQL: Projects \(classic\) is being deprecated/m],
    command: GH,
    unmistakable: true,
  },
  {
    cause: "gh-pull-request-exists",
    class: "usage_error",
    nature: "friction",
    title: "`gh pr create` is run for a branch that already has a pull request",
    patterns: [/^a pull request for branch ".*" into branch ".*" already exists/m],
    command: GH,
    unmistakable: true,
  },
  {
    cause: "gh-branch-not-pushed",
    class: "usage_error",
    nature: "friction",
    title: "`gh pr create` is given a branch that is not pushed, or has no new commits",
    patterns: [
      /^aborted: you must first push the current branch/m,
      /^pull request create failed: GraphQL: .*No commits between/m,
    ],
    command: GH,
    unmistakable: true,
  },
  {
    cause: "gh-unknown-item",
    class: "stale_reference",
    nature: "friction",
    title: "`gh` is asked for a repository, issue or pull request that it cannot find",
    patterns: [/^GraphQL: Could not resolve to an? /m, /^no (?:open )?pull requests found for branch/m],
    command: GH,
  },
  {
    cause: "gh-ci-not-ready",
    class: "stale_reference",
    nature: "friction",
    title: "`gh` is asked for checks or logs before CI has any",
    patterns: [/^no checks reported on the '/m, /^(?:run|job) \d+ is still in progress; logs will be/m],
    command: GH,
  },
  {
    cause: "gh-not-mergeable",
    class: "git_conflict",
    nature: "friction",
    title: "`gh pr merge` is run on a pull request that cannot be merged yet",
    patterns: [/^X Pull request \S+ is not mergeable|^GraphQL: Pull Request is (?:not mergeable|still a draft)/m],
    command: GH,
    unmistakable: true,
  },
  {
    cause: "gh-unknown-label",
    class: "usage_error",
    nature: "friction",
    title: "`gh` is given a label that the repository does not have",
    patterns: [/^could not add label: '(?<word>[^']+)' not found/m],
    command: GH,
  },
  {
    cause: "gh-missing-scope",
    class: "permission",
    nature: "friction",
    title: "The token of `gh` lacks a permission",
    patterns: [
      /\btoken (?:is missing|has not been granted the) required scopes/,
      /^(?:GraphQL|gh): Resource not accessible by /m,
    ],
    command: GH,
    unmistakable: true,
  },
];

import { distinct, once } from "../../core/model/collections.js";
import type { Rule, Rulebook } from "../../core/model/rule.js";
import { RegexPrefilter } from "../../core/patterns/prefilter.js";
import { ENVIRONMENT_RULES } from "./rules/environment.js";
import { GIT_LAST_RESORTS, GIT_RULES } from "./rules/git.js";
import { GITHUB_RULES } from "./rules/github.js";
import { CRASH_RULES, REPORT_RULES } from "./rules/reports.js";
import { SHELL_RULES } from "./rules/shell.js";
import { TOOLCHAIN_RULES } from "./rules/toolchains/index.js";
import { FAILED_TASK_RULE } from "./rules/toolchains/task-runners.js";
import { BARE_USAGE_RULE, USAGE_RULES } from "./rules/usage.js";
import { WINDOWS_RULES } from "./rules/windows.js";

export const RULES: Rulebook = {
  mistakes: [
    ...SHELL_RULES,
    ...WINDOWS_RULES,
    ...TOOLCHAIN_RULES.mistakes,
    ...USAGE_RULES,
    ...GIT_RULES,
    ...GITHUB_RULES,
    ...ENVIRONMENT_RULES,
  ],
  reports: [...TOOLCHAIN_RULES.reports, ...REPORT_RULES],
  lastResorts: [
    ...TOOLCHAIN_RULES.lastResorts,
    ...CRASH_RULES,
    // That a task failed says less than any crash within it.
    FAILED_TASK_RULE,
    ...GIT_LAST_RESORTS,
    BARE_USAGE_RULE,
  ],
};

interface RankedRule {
  readonly weight: keyof Rulebook;
  readonly rank: number;
  readonly rule: Rule;
}

const rulesByPattern = once(() => {
  const places = new Map<RegExp, RankedRule[]>();
  for (const weight of ["mistakes", "reports", "lastResorts"] as const) {
    RULES[weight].forEach((rule, rank) => {
      const place = { weight, rank, rule };
      for (const pattern of rule.patterns) places.set(pattern, [...(places.get(pattern) ?? []), place]);
    });
  }
  return places;
});

const prefilter = once(() => new RegexPrefilter(rulesByPattern().keys()));

/** A last resort that can be mistaken, such as a usage line, never fails a call that looked fine. */
const needReport = once(() => new Set(RULES.lastResorts.flatMap((rule) => (rule.unmistakable ? [] : rule.patterns))));

/** Whether any rule could find a hidden failure in this output. */
export function fitsAnyRule(output: string): boolean {
  for (const pattern of prefilter().candidates(output))
    if (!needReport().has(pattern) && pattern.test(output)) return true;
  return false;
}

/** The rules, without the patterns that cannot match this output. */
export function rulesFor(output: string): Rulebook {
  const candidates = prefilter().candidates(output);
  const places = distinct([...candidates].flatMap((pattern) => rulesByPattern().get(pattern) ?? []));
  const narrowed: Record<keyof Rulebook, Rule[]> = { mistakes: [], reports: [], lastResorts: [] };
  for (const { weight, rule } of places.sort((a, b) => a.rank - b.rank))
    narrowed[weight].push({ ...rule, patterns: rule.patterns.filter((pattern) => candidates.has(pattern)) });
  return narrowed;
}

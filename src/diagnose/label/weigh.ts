import type { Invocation } from "../../core/shell/invocation.js";
import { isCheck, isMainJob, isWorker, runsOwnCode } from "../../core/shell/programs.js";
import { isFromFirstCommand } from "./hidden.js";
import { type Match, matchRules } from "./match.js";
import { withBareLines } from "./output.js";
import { rulesFor } from "./rulebook.js";
import { SYMPTOM_RULES } from "./rules/symptoms.js";

const ALL_PASSED = /\b0 (?:fail|failed|failures)\b|\b[1-9]\d* pass(?:ed|ing)\b|^(?:ok {2}\t|OK\b|PASS$)/m;
const SOME_FAILED = /\b[1-9]\d* (?:fail|errors?\b)|\bFAIL/;

/**
 * The rule that best explains an output. A message that names the command beats a red report, which may quote any error at all. That beats a message that
 * names nobody, and a stack trace comes last. Unless the call is `known` to have failed, only the clearer ones count.
 */
export function bestMatch(text: string, suspects: readonly Invocation[] | null, known: boolean): Match | undefined {
  const output = withBareLines(text);
  const rules = rulesFor(output);
  const mistakes = [...matchRules(rules.mistakes, output, suspects)];
  const named = mistakes.find((match) => match.named);
  if (named) return named;

  // Behind commands that only show text, only the shell's own complaints can be told from the text shown.
  const workers = suspects?.filter(isWorker) ?? [];
  if (!known && workers.length === 0) return mistakes.find(({ rule }) => rule.class === "shell_syntax");
  const [report] = workers.some(isMainJob) ? matchRules(rules.reports, output, suspects) : [];
  if (report) return report;

  // Tests that pass log errors too.
  const isGreen = !known && workers.every(isCheck) && ALL_PASSED.test(output) && !SOME_FAILED.test(output);
  const isCredible = ({ rule }: Match): boolean =>
    known || (rule.unmistakable === true && (!isGreen || rule.class === "shell_syntax"));
  const mayHaveCrashed = known || workers.some(isMainJob);
  const lastResorts = mayHaveCrashed ? matchRules(rules.lastResorts, output, suspects) : [];
  return mistakes.find(isCredible) ?? [...lastResorts].find(isCredible);
}

/** The rule that matches the output's first line, where a command that cannot even start reports that. */
export function openingMatch(output: string, invocations: readonly Invocation[]): Match | undefined {
  const [line = ""] = output.trimStart().split("\n", 1);
  if (!isFromFirstCommand(line, invocations)) return undefined;
  const [match] = matchRules(rulesFor(line).mistakes, line, invocations);
  return match;
}

/** Matches the rules for everyday words. From a check or a script, such words are about the code under test. */
export function matchSymptom(message: string, culprit: Invocation | null): Match | undefined {
  const isAboutCode = culprit !== null && (isCheck(culprit) || runsOwnCode(culprit));
  const rules = SYMPTOM_RULES.filter(({ nature }) => (nature === "work") === isAboutCode);
  const [match] = matchRules(rules, message, culprit && [culprit]);
  return match;
}

import type { Rule } from "../../core/model/rule.js";
import type { Invocation } from "../../core/shell/invocation.js";
import {
  isBuild,
  isCheck,
  isMainJob,
  isScaffolding,
  isViewer,
  isWorker,
  launchedProgram,
  runsOwnCode,
} from "../../core/shell/programs.js";

/** A rule that fits a call's output. */
export interface Match {
  readonly rule: Rule;
  readonly message: string;
  readonly program: string | null;
  readonly subject: string | null;
  /** An argument that the message quotes, and that is no part of the signature. */
  readonly word: string | null;
  /** The invocation that most likely failed. Null for a tool other than the shell. */
  readonly culprit: Invocation | null;
  /** The message names the culprit or one of its arguments, so it is not just text that the command printed. */
  readonly named: boolean;
}

/** Every rule that fits, in the order given. `suspects` is null for a tool other than the shell. */
export function* matchRules(
  rules: readonly Rule[],
  output: string,
  suspects: readonly Invocation[] | null,
): Generator<Match> {
  for (const rule of rules) {
    const { command } = rule;
    const eligible = (suspects ?? []).filter((suspect) => command?.test(suspect.words.join(" ")) ?? true);
    if (command && eligible.length === 0) continue;
    for (const pattern of rule.patterns) {
      const found = pattern.exec(output);
      if (!found) continue;
      const { program = null, subject = null, word = null, message } = found.groups ?? {};
      const named = namedBy(eligible, program, subject ?? word);
      const culprit = named ?? likeliest(eligible, rule);
      yield {
        rule,
        message: message ?? lineAt(output, found.index),
        program,
        subject,
        word,
        culprit,
        named: named !== undefined,
      };
    }
  }
}

function namedBy(suspects: readonly Invocation[], program: string | null, word: string | null): Invocation | undefined {
  const hasWord = (suspect: Invocation): boolean => word !== null && suspect.words.some((own) => spells(own, word));
  if (program !== null) {
    const sameProgram = suspects.filter(
      (suspect) => suspect.program === program || launchedProgram(suspect) === program,
    );
    return sameProgram.find(hasWord) ?? sameProgram[0];
  }
  // `grep WORD log` finds the word in a quoted message without having caused it. A flag is never what it looks for.
  const mayBeQuoting = (suspect: Invocation): boolean =>
    isViewer(suspect) && suspect.program !== "git" && !word?.startsWith("-");
  const takesFiles = (suspect: Invocation): boolean =>
    !isScaffolding(suspect) || /^(?:source|\.)$/.test(suspect.program);
  return suspects.find((suspect) => takesFiles(suspect) && !mayBeQuoting(suspect) && hasWord(suspect));
}

/** Whether a quoted word is this argument. Messages quote one without its dashes, its value or its folder. */
function spells(argument: string, word: string): boolean {
  const bare = (text: string): string => text.replace(/^-+|=.*$/gs, "");
  return bare(argument) === bare(word) || argument.endsWith(`/${word}`);
}

/** The culprit where the message names none: the first command that does real work, or for a red report, a check. */
export function likeliest(suspects: readonly Invocation[], rule?: Rule): Invocation | null {
  const isWork = rule?.nature === "work";
  const checks = isWork ? suspects.filter(isCheck) : [];
  const wantsTests = rule?.class === "test_failure";
  const isCrash = rule?.class === "runtime_error" || rule?.class === "syntax_error";
  return (
    (isCrash ? suspects.find(runsOwnCode) : undefined) ??
    checks.find((check) => /test|spec/.test(check.words.slice(0, 3).join(" ")) === wantsTests) ??
    (rule?.class === "type_error" ? suspects.find(isBuild) : undefined) ??
    checks[0] ??
    suspects.find(isMainJob) ??
    suspects.find(isWorker) ??
    suspects.find((suspect) => !isScaffolding(suspect) && !isArgument(suspect, suspects)) ??
    suspects[0] ??
    null
  );
}

/** Whether it is substituted into another command's words, as `cat` does in `gh api -f body="$(cat notes)"`. */
function isArgument({ offset }: Invocation, others: readonly Invocation[]): boolean {
  return others.some(
    (other) => !isScaffolding(other) && other.spans?.some(([start, end]) => start < offset && offset < end),
  );
}

/** The culprit of a message that no rule knows: the program that it begins with, or else the last command that could have stopped the chain. */
export function blame(
  message: string,
  suspects: readonly Invocation[],
  deciders: readonly Invocation[],
): Invocation | null {
  const signer = suspects.find(({ program }) => message.startsWith(`${program}: `));
  return signer ?? likeliest(deciders.toReversed());
}

function lineAt(text: string, index: number): string {
  const from = index + Math.max(text.slice(index, index + 200).search(/\S/), 0);
  const end = text.indexOf("\n", from);
  return text.slice(text.lastIndexOf("\n", from) + 1, end < 0 ? undefined : end).trim();
}

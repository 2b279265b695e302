import { CRASH, FAILING_TESTS } from "../../../core/model/causes.js";
import type { Rule } from "../../../core/model/rule.js";

/** A job ran and gave a red report. Whatever else its output quotes, this is the agent's ordinary feedback. */
export const REPORT_RULES: readonly Rule[] = [
  {
    cause: "lint-findings",
    class: "lint",
    nature: "work",
    title: "`{program}` reports lint or format problems",
    per: "job",
    patterns: [
      /^[ \t]*× Some errors were emitted while/m,
      /^.{0,200} (?:lint|assist)\/\w+\/\w+ .{0,20}━━━|^[ \t]*× Formatter would have printed/m,
      /^✖ \d+ problems? \([1-9]\d* errors?/m,
      /^(?:\[\S+\] )?[1-9]\d* issues:$/m,
      /^(?:\[\S+\] )?\S+\.go:\d+(?::\d+)?: .* \([a-z]\w+\)$/m,
      /^\[warn\] Code style issues found|^Would reformat: /m,
      /^ +https:\/\/www\.shellcheck\.net\/wiki\/SC\d+ -- /m,
      /^\S+\.pyi?:\d+:\d+: (?!E902)[A-Z]+\d{3,4} |^[A-Z]{1,4}\d{3,4} .*\n\s+--> /m,
    ],
  },
  {
    cause: "compile-errors",
    class: "type_error",
    nature: "work",
    title: "`{program}` reports compile or type errors",
    per: "job",
    patterns: [
      /^\S.{0,300}[:-] error TS\d+: /m,
      /^(?:\[\S+\] |vet: )?\S+\.go:\d+:\d+: \S/m,
      /^FAIL\s+\S+ \[build failed\]/m,
      /^error\[[\w-]+\]: |^error: could not compile /m,
      /^[ \t]*\S+\.(?:pyi?|c|cc|cpp|h|hpp|java|swift|kt):\d+(?::\d+)?(?::| -) (?:fatal )?error: /m,
      /^Failed to compile\.$/m,
      /^\S.{0,300}: error CS\d+: /m,
    ],
  },
  {
    ...FAILING_TESTS,
    cause: "failing-ci",
    title: "`{program}` reports a failed job in CI",
    patterns: [/^.{1,200}\tfail\t/m, /^X Run .* completed with 'failure'|^X .* \(ID \d+\)$|^Error: Job '.*' failed/m],
    command: /^(?:\S+ )?(?:gh|act)\b/,
  },
  {
    ...FAILING_TESTS,
    patterns: [
      /^(?:\[\S+\] )?[ \t]*--- FAIL: |^(?:\[\S+\] )?FAIL\s+\S+\s+[\d.]+s$/m,
      /^[ \t]*[1-9]\d* (?:fail|failing)$|^\(fail\) /m,
      /^[ \t]*Tests?:?\s+(?:\d+ passed[,| ]+)?[1-9]\d* failed/m,
      /^(?:=+ )?[1-9]\d* failed\b.* in [\d.]+s|^FAILED \S+::/m,
      /^FAILED \(failures=\d+|^test result: FAILED\./m,
      /^(?:#|ℹ) (?:fail|cancelled) [1-9]/m,
      // Node's spec reporter ends on the failures and not on the counts, so `tail` may leave only the last one's end.
      /^[ \t]*✖ .* \([\d.]+ms\)$/m,
      /(?:^|\n) {6}(?<message>at .*node:(?:internal|async_hooks).*)(?:\n(?: .*)?){0,80}$/,
      /(?<message> {4}operator: '[^'\n]+'),?\n(?: {4}diff: .*\n)? {2}\}\s*$/,
      /^(?:\d+ (?:examples?|runs?|assertions?|(?:doc)?tests?|propert(?:y|ies)), ){1,3}[1-9]\d* failures?/m,
      /\bTests run: \d+, Failures: [1-9]/,
    ],
  },
];

/** A program died. This is looked for last, because nearly every other failure can end in a stack trace too. */
export const CRASH_RULES: readonly Rule[] = [
  {
    cause: "syntax-error",
    class: "syntax_error",
    nature: "work",
    title: "`{program}` meets a syntax error",
    per: "job",
    patterns: [/^(?:SyntaxError|IndentationError|ParseError): /m],
    unmistakable: true,
  },
  {
    ...CRASH,
    patterns: [
      /Traceback \(most recent call last\):\n(?:[ \t].*\n){1,200}(?<message>\w.*)/m,
      /^(?<message>\w*Error\b.*)$[\s\S]{0,4000}?^Node\.js v\d/m,
      /^Traceback \(most recent call last\):/m,
      /^panic: |^thread '.*' panicked at |^Exception in thread "/m,
      /^Node\.js v\d+\.\d+\.\d+$/m,
    ],
    unmistakable: true,
  },
  {
    ...CRASH,
    patterns: [/^jq: error \(at .*\): /m],
    command: /^jq /,
    unmistakable: true,
  },
  {
    cause: "failing-checks",
    class: "other",
    nature: "work",
    title: "`{program}` reports a failed check",
    per: "job",
    patterns: [/^\[\S+\] ERROR task failed/m, /^error: script "\S+" exited with code/m],
    unmistakable: true,
  },
];

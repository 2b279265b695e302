import { UNKNOWN_OPTION } from "../../../core/model/causes.js";
import type { Cause, Rule } from "../../../core/model/rule.js";

const FLAG = "[`'\"‘]?(?<subject>-{0,2}[\\w][\\w-]*)";

const WRONG_ARGUMENTS: Cause = {
  cause: "wrong-arguments",
  class: "usage_error",
  nature: "friction",
  title: "`{program}` is called with arguments that it does not accept",
  per: "job",
};

/** A program was called in a way that it does not accept, in the words of the common argument parsers. */
export const USAGE_RULES: readonly Rule[] = [
  {
    cause: "unknown-subcommand",
    class: "usage_error",
    nature: "friction",
    title: "`{program}` has no `{subject}` subcommand",
    per: "program",
    patterns: [
      /^.{0,40}\b(?:unrecognized|unknown|no such|invalid) (?:sub)?command:? [`'"](?<subject>[\w:.-]+)[`'"]/im,
      /^(?<program>[\w-]+): '(?<subject>[\w:-]+)' is not a [\w-]+ command/m,
      /^(?<program>[\w-]+) (?<subject>[\w-]+): unknown command/m,
      /^(?<program>[\w.-]+): error: argument [^-\s]\S*: invalid choice: '(?<subject>[\w:-]+)'/m,
    ],
  },
  {
    cause: "unknown-script",
    class: "usage_error",
    nature: "friction",
    title: "`{program}` finds no script or target named `{subject}`",
    per: "program",
    patterns: [
      /^(?:npm (?:error|ERR!)|error:?|[ \t]*ERR_PNPM_NO_SCRIPT)\s+(?:Missing script:|Script not found) "?(?<subject>[\w:.-]+)/m,
      /^error Command "(?<subject>[\w:.-]+)" not found/m,
      /^g?make(?:\[\d+\])?: \*\*\* No rule to make target [`'](?<subject>[^'\s]+)'\./m,
      /^error: [Jj]ustfile does not contain recipe `(?<subject>[\w:-]+)`/m,
    ],
  },
  {
    cause: "pattern-taken-for-option",
    class: "usage_error",
    nature: "friction",
    title: "`{program}` takes a pattern that starts with a dash for an option",
    per: "program",
    patterns: [
      /^(?<program>[ef]?grep|rg): unrecognized (?:option|flag) [`']?-(?:-(?:-|[\w-]*[ |\\.:(])|[ >]|$)/m,
      /^(?<program>[ef]?grep): invalid option -- '?[ >]/m,
    ],
  },
  {
    cause: "bsd-sed-in-place",
    class: "usage_error",
    nature: "friction",
    title: "The `sed` of macOS takes the word after `-i` for a backup suffix",
    patterns: [
      /^(?<program>sed): 1: ".*": (?:invalid command code|undefined label|extra characters at the end of|command [a-z] expects|unterminated substitute)/m,
      /^(?<program>sed): -I or -i may not be used with stdin/m,
    ],
    command: /^sed (?:-\w+ )*-\w*i (?! |\.\w+ )/,
  },
  {
    cause: "gnu-sed-in-place",
    class: "usage_error",
    nature: "friction",
    title: "GNU `sed` takes the `''` after `-i` for its script",
    patterns: [/^(?<program>sed): can't read .*: No such file/m],
    command: /^sed (?:-\w+ )*-\w*i {2}/,
  },
  {
    cause: "bsd-head-negative-count",
    class: "usage_error",
    nature: "friction",
    title: "The `head` of macOS takes no negative count",
    patterns: [/^(?<program>head): illegal (?:line|byte) count -- -/m],
  },
  {
    ...UNKNOWN_OPTION,
    patterns: [
      /^(?:\S*\/)?(?<program>[\w.-]+): (?:illegal|invalid|unknown|unrecognized) option -- ['‘]?(?<subject>\w)/m,
      new RegExp(
        `^(?:\\S*/)?(?<program>(?!error|fatal)[\\w.-]+): (?:error: )?(?:unknown|unrecognized|bad|invalid) (?:option|flag|argument)s?:? ${FLAG}`,
        "im",
      ),
      new RegExp(
        `^(?:[\\w ]{1,20}: ){0,2}(?:unknown (?:shorthand )?(?:option|flag|switch)|unrecognized (?:option|flag|argument)s?|no such option|flag provided but not defined):? ${FLAG}`,
        "im",
      ),
      /^error: unexpected argument '(?<subject>-[\w-]+)' found/m,
      /^Error: `(?<subject>-[\w-]+)` is not expected in this context/m,
      /^.{0,40}\bunexpected arguments?: (?<subject>-[\w-]+)/m,
      /^(?<program>find): (?<subject>-\w+): unknown primary or operator/m,
      /^(?<program>find): unknown predicate [`'‘](?<subject>-\w+)/m,
    ],
  },
  { ...WRONG_ARGUMENTS, patterns: [/^(?:Error: )?(?:accepts|requires) [\w ]{1,20} arg\(s\), (?:only )?received/m] },
  {
    cause: "unknown-output-field",
    class: "usage_error",
    nature: "friction",
    title: "`{program}` is asked for a JSON field that it does not have",
    per: "program",
    patterns: [/^Unknown JSON field: /m],
    unmistakable: true,
  },
  {
    cause: "input-not-json",
    class: "usage_error",
    nature: "friction",
    title: "`jq` is given text that is not JSON",
    patterns: [/^(?:jq: )?parse error: .* at line \d+, column \d+/m],
    command: /^jq /,
    unmistakable: true,
  },
  {
    cause: "unknown-sql-name",
    class: "usage_error",
    nature: "friction",
    title: "A query names a table or column that the database does not have",
    patterns: [/\bno such (?:table|column): |^ERROR: +(?:column|relation) \S+ does not exist|^ERROR \d+ \(42S[02]2\)/m],
    command: /\b(?:sqlite3|psql|mysql)\b/,
    unmistakable: true,
  },
  {
    cause: "bad-filter-expression",
    class: "usage_error",
    nature: "friction",
    title: "`{program}` cannot parse the expression that it is given",
    per: "program",
    patterns: [
      /^(?<program>jq): error: .*(?:syntax error|is not defined)/m,
      /^failed to parse jq expression/m,
      /^(?<program>rg): (?:regex parse error|the literal .* is not allowed)/m,
      /^(?<program>sed): (?:-e expression|\d+: ")/m,
      /^(?<program>ugrep): error: error at position/m,
      /^(?<program>awk): (?:syntax error|cmd\. line|line \d+)/m,
      /^(?<program>grep): (?:Unmatched|Invalid|parentheses not balanced|brackets|repetition-operator)/m,
    ],
  },
];

/** A usage line says that something was wrong with the call, but not what. */
export const BARE_USAGE_RULE: Rule = {
  ...WRONG_ARGUMENTS,
  patterns: [
    /^usage:/im,
    /^Try '.* --help' for more information|^For more information, try '.*--help'/m,
    /\bthe following (?:required )?arguments (?:are required|were not provided)/,
  ],
};

import {
  CD_MISSING_DIRECTORY,
  COMMAND_NOT_FOUND,
  MISSING_PATH,
  READ_ONLY_VARIABLE,
  SHELL_SYNTAX,
  TOOL_PATH_NOT_FOUND,
  UNKNOWN_OPTION,
} from "../../../core/model/causes.js";
import type { Rule } from "../../../core/model/rule.js";

/** Windows PowerShell puts a space before the colon. PowerShell 7 does not, and may quote the script's line first. */
const fromCmdlet = (name: string, message: string): RegExp =>
  new RegExp(String.raw`^(?:${name}) ?:(?: |.*\nLine \|\n(?:.*\n){2} +\| )${message}`, "m");

/** What PowerShell and cmd say. Their errors stop neither a pipeline nor a script, so each counts wherever it stands. */
export const WINDOWS_RULES: readonly Rule[] = [
  {
    ...COMMAND_NOT_FOUND,
    patterns: [
      fromCmdlet(String.raw`\S+`, "The term '(?<program>[^']+)' is not recognized"),
      /^'(?<program>[^']+)' is not recognized as an internal or external command/m,
    ],
  },
  {
    cause: "powershell-chain-operator",
    class: "shell_syntax",
    nature: "friction",
    title: "Windows PowerShell has no `&&` or `||`",
    patterns: [/^The token '(?:&&|\|\|)' is not a valid statement separator/m],
    unmistakable: true,
  },
  {
    cause: "powershell-execution-policy",
    class: "permission",
    nature: "friction",
    title: "PowerShell's execution policy forbids running scripts",
    patterns: [/\.ps1 cannot be loaded because running scripts is/],
    unmistakable: true,
  },
  {
    ...SHELL_SYNTAX,
    patterns: [
      /^ParserError: |^ +\+ CategoryInfo +: ParserError: /m,
      /^The syntax of the command is incorrect\.$|^\S+ was unexpected at this time\.$/m,
    ],
  },
  {
    ...READ_ONLY_VARIABLE,
    patterns: [/^(?:\w+: | +\| )?Cannot overwrite variable (?<subject>\w+) because it is read-only/m],
  },
  {
    ...CD_MISSING_DIRECTORY,
    patterns: [fromCmdlet("Set-Location|cd", "Cannot find path '(?<subject>[^']+)'")],
    unmistakable: true,
  },
  {
    ...TOOL_PATH_NOT_FOUND,
    patterns: [
      fromCmdlet(
        "(?<program>Get-(?:Content|ChildItem|Item)|Select-String|cat|type|ls|dir)",
        "Cannot find path '(?<word>[^']+)'",
      ),
    ],
    unmistakable: true,
  },
  {
    ...MISSING_PATH,
    patterns: [fromCmdlet(String.raw`(?<program>[\w-]+)`, "Cannot find path '(?<subject>[^']+)'")],
    unmistakable: true,
  },
  {
    ...UNKNOWN_OPTION,
    spell: (name) => `-${name}`,
    patterns: [
      fromCmdlet(
        String.raw`(?<program>[\w-]+)`,
        String.raw`A parameter cannot be found that matches parameter name '(?<subject>\w+)`,
      ),
    ],
    unmistakable: true,
  },
];

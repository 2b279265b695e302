import {
  CD_MISSING_DIRECTORY,
  COMMAND_NOT_FOUND,
  READ_ONLY_VARIABLE,
  SHELL_SYNTAX,
} from "../../../core/model/causes.js";
import type { Rule } from "../../../core/model/rule.js";

/** How a shell starts its own complaints: `bash: line 3: `, `zsh:1: `, `(eval):1: `, `/bin/sh: 1: `. */
const SHELL = String.raw`^(?:\S*\b(?:ba|z|da)?sh(?:\.exe)?|\(eval\)):(?: eval:| -c:| command substitution:)?(?: line \d+:| ?\d+:)? `;

const fromShell = (message: string): RegExp => new RegExp(SHELL + message, "m");

/** What the shell says when it cannot start a command. */
export const SHELL_RULES: readonly Rule[] = [
  {
    ...COMMAND_NOT_FOUND,
    patterns: [
      fromShell(String.raw`command not found: (?<program>\S+)`),
      fromShell(String.raw`(?<program>[^\s:=/$][^\s:/]*): (?:command )?not found`),
      /^(?:env|xargs): ['‘]?(?<program>[\w.+-]+)['’]?: No such file or directory/m,
      /^g?timeout: failed to run command ['‘](?<program>[\w.+-]+)['’]: No such file/m,
      /^g?make(?:\[\d+\])?: (?<program>[\w.+-]+): (?:No such file or directory|Command not found)/m,
      /^sudo: (?<program>[\w.+-]+): command not found/m,
      /^pyenv: (?<program>\S+): command not found/m,
    ],
  },
  {
    cause: "zsh-equals-expansion",
    class: "shell_syntax",
    nature: "friction",
    title: "zsh takes an unquoted word that starts with `=` for a command name",
    patterns: [fromShell(String.raw`=\S* not found`)],
    unmistakable: true,
  },
  {
    cause: "zsh-unmatched-glob",
    class: "shell_syntax",
    nature: "friction",
    title: "zsh refuses a word with an unquoted `*`, `?` or `[` that matches no file",
    patterns: [fromShell("no matches found: ")],
    unmistakable: true,
  },
  {
    ...SHELL_SYNTAX,
    patterns: [
      fromShell(
        "(?:parse error|[Ss]yntax error|unexpected EOF|unmatched|bad (?:pattern|math expression)|set: Illegal option)",
      ),
      fromShell("(?:.{1,200}: )?[Bb]ad substitution"),
    ],
  },
  {
    cause: "old-bash",
    class: "shell_syntax",
    nature: "friction",
    title: "This Bash is too old for associative arrays, as the one of macOS is",
    patterns: [fromShell("(?:declare|local): -A: invalid option")],
    unmistakable: true,
  },
  {
    cause: "windows-line-endings",
    class: "shell_syntax",
    nature: "friction",
    title: "A script has Windows line endings",
    patterns: [fromShell(String.raw`(?:\$'\\r': command not found|.{1,200}\^M: bad interpreter)`)],
    unmistakable: true,
  },
  {
    ...READ_ONLY_VARIABLE,
    patterns: [
      fromShell(String.raw`read-only variable: (?<subject>\w+)`),
      fromShell(String.raw`(?<subject>\w+): readonly variable`),
    ],
  },
  {
    ...CD_MISSING_DIRECTORY,
    patterns: [
      /^\S+:(?<program>cd):\d+: no such file or directory: (?<subject>.+)/m,
      fromShell("(?<program>cd): (?<subject>.+): No such file"),
      fromShell("(?<program>cd): can't cd to (?<subject>.+)"),
    ],
  },
  {
    cause: "sudo-needs-password",
    class: "permission",
    nature: "friction",
    title: "`sudo` asks for a password, which the agent cannot give",
    patterns: [/^sudo: (?:a (?:terminal|password) is required|no tty present)/m],
    unmistakable: true,
  },
  {
    cause: "script-not-executable",
    class: "permission",
    nature: "friction",
    title: "The shell is denied permission for `{subject}`",
    patterns: [
      fromShell(String.raw`(?<subject>\S+): Permission denied`),
      fromShell(String.raw`permission denied: (?<subject>\S+)`),
    ],
  },
  {
    cause: "script-not-found",
    class: "file_not_found",
    nature: "friction",
    title: "The shell cannot find `{subject}`",
    patterns: [
      fromShell(String.raw`(?<subject>[^\s:]+): (?:No such file or directory|not found|cannot execute: required file)`),
      fromShell(String.raw`\.: cannot open (?<subject>[^\s:]+): No such file`),
      /^(?:zsh|\(eval\)):(?:\.|source):\d+: no such file or directory: (?<subject>\S+)/m,
      fromShell(String.raw`no such file or directory: (?<subject>\S+)`),
    ],
  },
];

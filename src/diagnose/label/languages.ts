import { once, wordSet } from "../../core/model/collections.js";
import { parseCommandLine } from "../../core/shell/parse.js";

/** The rules know English. This puts a missing command, a missing file and a denied one back into it. */

const NOT_FOUND = "command not found";
const NO_SUCH_FILE = "No such file or directory";
const DENIED = "Permission denied";

/** For what only the words can tell. German, Spanish, French, Italian, Portuguese, Russian, Japanese, Korean, Chinese. */
const WORDINGS: readonly [english: string, pattern: RegExp][] = [
  [
    NOT_FOUND,
    /^(?:(?:befehl|kommando) nicht gef|orden no enc|commande introuv|comando (?:non trov|não enc)|команда не найд|コマンドが見つ|명령어를 찾을|未找到命令)/i,
  ],
  [
    NO_SUCH_FILE,
    /^(?:datei oder verzeichnis nicht|no existe el fich|aucun fichier ou|file o directory non|arquivo ou diretório inex|нет такого файла|そのようなファイル|그런 파일이나|没有那个文件)/i,
  ],
  [
    DENIED,
    /^(?:keine berechtigung|permiso denegado|permission non acc|permesso negato|permissão negada|отказано в доступе|許可がありません|허가 거부|权限不够)/i,
  ],
];

/** A line that a program has signed: `ls: …`, `./run.sh: …`, `make[1]: …`, `zsh:1: …`, `(eval):cd:1: …`. */
const SIGNED_LINE = /^(?:[^\s:：]{1,200}|(?:zsh|\(eval\))(?::[\w.]+)?:\d+)(?:\u00a0?: |：).+/gm;
const BY_ZSH = /^(?:zsh|\(eval\)):/;
const QUOTED = /[„“«»‚‘”「『`"']\s?([^\s„“«»‚‘”「『`"'’」』]+)\s?[“”»«‘’」』"']/g;
/** Where bash says `line 1`, a number with a word or two of another language: `Zeile 1`, `1 行`, `sor: 1`. */
const FOREIGN_LINE_NUMBER = /^(\S*sh: (?:-c: |eval: )?)(?!line |\d+: )(?:\p{L}+:? )?(\d+)(?:\.? ?\p{L}+)?: /u;
/** A complaint about one name, which stands before it or ends it. */
const ABOUT_ONE_NAME = /^(?<signer>\S*sh): (?<place>line \d+: )?(?:(?<first>[^\s:]+): [^:]+|[^:]+ (?<last>[^\s:]+))$/;
const BY_LAUNCHER = /^(?:\S*\/)?(?:env|g?timeout): /;
const SAID_IN_ENGLISH = /\b(?:not|cannot|such|denied|directory|unbound|readonly|unexpected)\b/;
/** Bash looks for none of these, so what it says of them is something else. */
const BUILTINS = wordSet(`. [ [[ alias bg bind break builtin cd command continue declare dirs disown echo enable eval
  exec exit export fc fg getopts hash history jobs kill let local logout mapfile popd printf pushd pwd read readarray
  readonly return set shift shopt source test trap type typeset ulimit umask unalias unset wait`);
const EXIT_NOT_FOUND = 127;

interface Call {
  readonly command: string;
  /** The first words of the commands in it. */
  readonly programs: () => readonly string[];
  readonly lacksProgram: boolean;
}

/** Line for line. One with nothing to translate stays as it is. */
export function inEnglish(output: string, command: string, exitCode: number | null): string {
  const programs = once(() => parseCommandLine(command).invocations.flatMap(({ words }) => words[0] ?? []));
  const call = { command, programs, lacksProgram: exitCode === EXIT_NOT_FOUND };
  return output.replace(SIGNED_LINE, (line) => {
    const plain = line.replace(/[\u00a0 ]?(?:: |： ?)/g, ": ");
    const worded = withEnglishWords(plain.replace(FOREIGN_LINE_NUMBER, "$1line $2: "));
    const english = missedByLauncher(worded, call) ?? missedByShell(worded, call) ?? worded;
    return english === plain ? line : english.replace(QUOTED, "'$1'");
  });
}

function withEnglishWords(line: string): string {
  const parts = line.split(": ").map((part, index) => {
    const english = index === 0 ? undefined : WORDINGS.find(([, pattern]) => pattern.test(part))?.[0];
    return english && BY_ZSH.test(line) ? english.toLowerCase() : (english ?? part);
  });
  return parts.join(": ");
}

/** `env` and `timeout` quote the program that they could not start, somewhere in a sentence. */
function missedByLauncher(line: string, { programs, lacksProgram }: Call): string | null {
  if (!BY_LAUNCHER.test(line) || !(lacksProgram || line.endsWith(NO_SUCH_FILE))) return null;
  const name = [...line.matchAll(QUOTED)].map(([, word = ""]) => word).find((word) => programs().includes(word));
  return name === undefined || name.includes("/") ? null : `env: '${name}': ${NO_SUCH_FILE}`;
}

/**
 * Bash names a program that it has found by its path. So one that it complains of by its bare name is missing, in
 * whatever words. Of a name that the command does not run, or of a path, only the exit code can tell that.
 */
function missedByShell(line: string, { command, programs, lacksProgram }: Call): string | null {
  const { signer, place, first, last } = ABOUT_ONE_NAME.exec(line)?.groups ?? {};
  const name = first ?? last;
  if (name === undefined || !(place || lacksProgram) || BUILTINS.has(name) || SAID_IN_ENGLISH.test(line)) return null;
  const isRun = programs().includes(name);
  if (name.includes("/")) return isRun && lacksProgram ? `${signer}: ${name}: ${NO_SUCH_FILE}` : null;
  // A variable that the command needs and lacks also gives this exit code.
  const isRunByScript = place && lacksProgram && !command.includes(name) && !command.includes("$");
  return isRun || isRunByScript ? `${signer}: ${name}: ${NOT_FOUND}` : null;
}

/** The line of `printed` that a message from its English form was taken from. */
export function asPrinted(message: string, printed: string, english: string): string {
  if (printed === english) return message;
  const lines = english.split("\n");
  const index = lines.findIndex((line) => line.trim() === message);
  return printed.split("\n")[index]?.trim() ?? message;
}

import { distinct, wordSet } from "../../core/model/collections.js";
import { nameIn } from "../../core/shell/invocation.js";
import { parseCommandLine } from "../../core/shell/parse.js";

/** What a command line would delete or discard, as far as its words tell. */

export type Loss =
  /** `directory` is as in an invocation. `paths` are removed or moved. They or `copies` replace what is at `destination`. */
  | {
      readonly paths: readonly string[];
      readonly directory: string | null;
      readonly destination?: string;
      readonly copies?: readonly string[];
    }
  /** Its words do not say what is lost. This completes "It ...". */
  | { readonly action: string };

interface ParsedCommand {
  readonly words: readonly string[];
  readonly directory: string | null;
  /** Another program gives it further arguments, as `xargs` does. */
  readonly isFed: boolean;
  /** It reads a pipe that carries no installer from the network. */
  readonly readsComposedText: boolean;
  readonly depth: number;
}

const MAX_DEPTH = 8;
const REMOVERS = wordSet("rm rmdir unlink rimraf del del-cli trash trash-put");
const COPIERS = wordSet("cp ln install rsync");
const OVERWRITES = /(?<!>)>(?:\||&(?![\d-]))?\s*([^\s;|&<>()]+)/g;
const WIPERS =
  /^(?:shred|srm|wipe|wipefs|truncate|dd|mkfs(?:\..*)?|newfs.*|fdisk|parted|diskutil|dropdb|dropuser|p?kill|killall|crontab)$/;
const SHELLS = /^(?:(?:ba|da|k|z|fi)?sh|su)$/;
const INTERPRETERS = /^(?:python[\d.]*|node|deno|bun|ruby|perl|php|[gm]?awk|pwsh|osascript)$/;
/** Programs that run a command which starts somewhere among their arguments. */
const LAUNCHERS =
  /^(?:sudo|doas|busybox|toybox|npx|bunx|uvx|shx|setsid|flock|ionice|chroot|watch|builtin|caffeinate|xcrun)$/;
const FEEDERS = /^(?:xargs|parallel|find|fd|fdfind)$/;

/** What turns a version manager on, as in `eval "$(pyenv init -)"`. */
const ACTIVATION = /^\$\([\w./~$-]+ (?:init|env|shellenv|activate|hook|shell\.\w+ hook)(?: [\w =-]*)?\)$/;

/** The git commands that discard nothing. Any other may: `clean`, `reset`, `checkout`, `stash`, `gc`, or an alias. */
const SAFE_IN_GIT =
  /^(?:-*version|status|log|diff|show|describe|rev-parse|ls-files|config|clone|fetch|init|add|apply|update-index --chmod|lfs (?:install|pull|fetch)|submodule (?:init|sync|status|update))\b/;
const OTHER_VERSION_CONTROL = /^(?:hg|svn|jj|sl|bzr|fossil)$/;
/** Toolchains, which can install or build again whatever they delete. */
const TOOLCHAINS =
  /^(?:pip[\dx.]*|cargo|go|rustup|dotnet|gem|composer|brew|apt(?:-get)?|dnf|apk|mvnw?|gradlew?|meson|swift)$/;
const TAKES_ANY_NAME = wordSet("echo printf mkdir touch chmod cat cd test [ grep sed ls which command type");
const INSTALLS = /^(?:install|i|ci|add|get|sync|require|create)$/;
const DESTRUCTIVE_WORD =
  /(?:^|[:_-])(?:delete|del|destroy|drop|purge|wipe|erase|nuke|reset|flush(?:all|db)?|fresh|truncate|rm|rmi|rb|remove|prune|down|clobber|distclean|mrproper)(?:$|[:_-])/i;
const DESTRUCTIVE_OPTION =
  /^--?(?:del(?:ete.*)?|remove-(?:source-)?files|recursive-unlink|accept-data-loss|force-reset|destroy|drop)$/;
const DESTRUCTIVE_SQL = /\b(?:drop\s+(?:table|database|schema)|truncate\s+\w|delete\s+from|dropDatabase|deleteMany)/i;
/** Inline code that deletes, or that runs what cannot be read here. */
const DESTRUCTIVE_CODE =
  /\b(?:rm\w*|unlink\w*|remove\w*|delete|f?truncate\w*|rename\w*|move|system|popen|spawn\w*|exec\w*|eval|subprocess|child_process|getattr)\b/i;

export function lossesIn(line: string, start: string | null = ".", depth = 0, isFed = false): Loss[] {
  const { invocations } = parseCommandLine(line);
  const places = distinct([start, ...invocations.map(({ directory }) => (start === "." ? directory : start))]);
  const overwritten = [...line.matchAll(OVERWRITES)].flatMap(([, word = ""]) =>
    places.map((directory) => ({ paths: [], directory, destination: word.replace(/["']/g, "") })),
  );
  const byPrograms = invocations.flatMap((invocation, index) => {
    const { words, wraps, piped } = invocation;
    if (wraps !== null) return [];
    const feeders = invocations.filter((each) => each.program === "xargs" && each.start === invocation.start);
    const directory = start === "." ? invocation.directory : invocation.directory === "." ? start : null;
    const isDownloaded = /^(?:curl|wget)$/.test(invocations[index - 1]?.program ?? "");
    const readsComposedText = (piped && !isDownloaded) || /<</.test(line);
    return lossesOf({ words, directory, isFed: isFed || feeders.length > 0, readsComposedText, depth });
  });
  return [...overwritten, ...byPrograms];
}

function lossesOf(command: ParsedCommand): Loss[] {
  const [first = "", ...args] = command.words;
  const program = programIn(first);
  if (command.depth > MAX_DEPTH || /[$`*?{]/.test(program))
    return [{ action: "runs a command that cannot be read here" }];
  if (REMOVERS.has(program) || program === "mv") return [removal(command, program, args)];
  const option = args.find((word) => DESTRUCTIVE_OPTION.test(word));
  if (option) return [{ action: `tells \`${program}\` to \`${option}\`` }];
  if (COPIERS.has(program) || program === "tee") return replacement(command, program, args);
  if (args.includes("venv") && args.includes("--clear"))
    return [removal(command, "rm", args.slice(args.indexOf("venv") + 1))];
  if (WIPERS.test(program)) return [{ action: `runs \`${program}\`` }];
  if (program === "git") return lossesInGit(command, args);
  if (program === "eval" && ACTIVATION.test(args.join(" "))) return [];
  if (program === "eval" || program === "trap")
    return lossesInScript(command, program === "eval" ? args.join(" ") : args[0]);
  if (SHELLS.test(program)) return lossesInShell(command, args);
  if (FEEDERS.test(program)) return lossesInFeeder(command, program, args);
  if (LAUNCHERS.test(program) || /^(?:run|exec|dlx)$/.test(args[0] ?? "")) {
    const launched = lossesInLaunched(command, args);
    if (launched.length > 0 || LAUNCHERS.test(program)) return launched;
  }
  if (TAKES_ANY_NAME.has(program) || TOOLCHAINS.test(program)) return [];
  const action = destructiveActionOf(command, program, args);
  return action === null ? lossesAmong(command, ownWords(program, args)) : [{ action }];
}

/** A program's name, without its folder, the `g` of GNU's, or a package's version. */
function programIn(word: string): string {
  return nameIn(word).replace(/^g(?=rm$|find$|mv$)|(?<=.)@.*/g, "");
}

/** Takes a program that can delete as run wherever it is named, since no list of launchers is complete. */
function lossesAmong(command: ParsedCommand, args: readonly string[]): Loss[] {
  const at = args.findIndex((word) => {
    const name = programIn(word.split(/\s/)[0] as string);
    return REMOVERS.has(name) || /^(?:git|mv)$/.test(name) || SHELLS.test(name) || FEEDERS.test(name);
  });
  return at < 0 ? [] : lossesInLaunched(command, args.slice(at));
}

/** The arguments, without the names of packages, which follow `install` or a package manager's `remove`. */
function ownWords(program: string, args: readonly string[]): readonly string[] {
  const isPackageVerb =
    /^(?:p?npm|yarn|bun|uv|poetry|bundle)$/.test(program) && /^(?:rm|remove|prune|cache|store)$/.test(args[0] ?? "");
  const end = isPackageVerb ? 0 : args.findIndex((word) => INSTALLS.test(word));
  return args.slice(0, end < 0 ? undefined : end);
}

function removal({ directory, isFed }: ParsedCommand, program: string, args: readonly string[]): Loss {
  if (isFed) return { action: `runs \`${program}\` on whatever another program finds` };
  if (program !== "mv") return { paths: operandsIn(args), directory };
  const { sources, destination } = endsOf(args);
  return { paths: sources, directory, destination };
}

function operandsIn(args: readonly string[]): string[] {
  return args.filter((word) => !word.startsWith("-"));
}

/** The sources and the destination of a move or a copy. */
function endsOf(args: readonly string[]): { sources: string[]; destination: string | undefined } {
  const operands = operandsIn(args);
  const option = args.findIndex((word) => /^(?:-[a-z]*t$|--target)/.test(word));
  const destination = option < 0 ? operands.at(-1) : (args[option]?.split("=")[1] ?? args[option + 1]);
  return { sources: operands.filter((path) => path !== destination), destination };
}

function replacement({ directory }: ParsedCommand, program: string, args: readonly string[]): Loss[] {
  const has = (option: RegExp): boolean => args.some((word) => option.test(word));
  if (program === "tee")
    return has(/^(?:-a|--append)$/)
      ? []
      : operandsIn(args).map((destination) => ({ paths: [], directory, destination }));
  const keepsIt = program === "ln" ? !has(/^(?:-[a-z]*f|--force)/) : has(/^(?:-[a-z]*n|--no-clobber)$/);
  const { sources, destination } = endsOf(program === "rsync" ? operandsIn(args) : args);
  return keepsIt ? [] : [{ paths: [], copies: sources, directory, destination }];
}

function lossesInGit(command: ParsedCommand, args: readonly string[]): Loss[] {
  const isElsewhere = args[0] === "-C";
  const rest = isElsewhere ? args.slice(2) : args;
  const [verb = "", ...operands] = rest;
  if (verb === "rm" || verb === "mv")
    return [removal({ ...command, directory: isElsewhere ? null : command.directory }, verb, operands)];
  const isForced =
    verb !== "add" && operands.some((word) => /^(?:-[a-z]*f[a-z]*|--force|-R|--reverse|\+.*)$/.test(word));
  return SAFE_IN_GIT.test(rest.join(" ")) && !isForced
    ? []
    : [{ action: `runs \`git ${verb}\` in a way that may discard work` }];
}

function lossesInShell(command: ParsedCommand, args: readonly string[]): Loss[] {
  const option = args.findIndex((word) => /^(?:-[a-z]*c[a-z]*|--command)$/.test(word));
  if (option >= 0)
    return lossesInScript(
      command,
      args.slice(option + 1).find((word) => !word.startsWith("-")),
    );
  return readsItsProgram(command, args) ? [{ action: "runs a command that cannot be read here" }] : [];
}

function readsItsProgram({ readsComposedText }: ParsedCommand, args: readonly string[]): boolean {
  return readsComposedText && (args.includes("-s") || args.every((word) => word.startsWith("-")));
}

function lossesInScript({ directory, depth, isFed }: ParsedCommand, script = ""): Loss[] {
  return lossesIn(script, directory, depth + 1, isFed);
}

function lossesInFeeder(command: ParsedCommand, program: string, args: readonly string[]): Loss[] {
  const fed = { ...command, isFed: true, depth: command.depth + 1 };
  if (program === "xargs" || program === "parallel") return lossesInLaunched(fed, args);
  return args.flatMap((word, index) =>
    /^(?:-(?:exec|ok)(?:dir)?|-[xX]|--exec(?:-batch)?)$/.test(word)
      ? lossesOf({ ...fed, words: args.slice(index + 1) })
      : [],
  );
}

/** The losses in a launched command. Which options take a value is not known, so it may start after any, or its value. */
function lossesInLaunched(command: ParsedCommand, args: readonly string[]): Loss[] {
  const isOwn = (word: string | undefined): boolean => /^(?:-|\w+=|(?:run|exec|dlx)$)/.test(word ?? "");
  const losses: Loss[] = [];
  for (const [index, word] of args.entries()) {
    if (isOwn(word) || word === "{}") continue;
    const inner = { ...command, words: args.slice(index), depth: command.depth + 1 };
    losses.push(...(/\s/.test(word) ? lossesInScript(command, word) : lossesOf(inner)));
    if (losses.length > 0 || !args[index - 1]?.startsWith("-")) break;
  }
  return losses;
}

/** What any other program is told to destroy, by a subcommand, a task or inline code. */
function destructiveActionOf(command: ParsedCommand, program: string, args: readonly string[]): string | null {
  if (OTHER_VERSION_CONTROL.test(program) && !/^(?:clone|checkout|status)$/.test(args[0] ?? ""))
    return `runs \`${program}\` in a way that may discard work`;
  if (INTERPRETERS.test(program)) {
    if (readsItsProgram(command, args) && !program.endsWith("awk")) return "runs a command that cannot be read here";
    // The options after a module are its own, as in `python3 -m pip install -r`.
    const own = args.includes("-m") ? args.slice(0, args.indexOf("-m")) : args;
    const isInline =
      program.endsWith("awk") || own.some((word) => /^(?:-[a-zA-Z]*[ceErp]|--eval.*|--print|eval)$/.test(word));
    const found = isInline && DESTRUCTIVE_CODE.exec(args.join(" "))?.[0];
    if (found) return `runs code that uses \`${found}\``;
  }
  const verbs = ownWords(program, args).filter((word) => /^\w[\w:-]*$/.test(word));
  const found =
    verbs.find((word) => DESTRUCTIVE_WORD.test(word)) ??
    args.find((word) => program === "zip" && /^-[a-z]*m/.test(word)) ??
    DESTRUCTIVE_SQL.exec(args.join(" "))?.[0];
  return found === undefined ? null : `tells \`${program}\` to \`${found}\``;
}

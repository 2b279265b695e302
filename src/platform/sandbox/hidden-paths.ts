import { existsSync, realpathSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { distinct } from "../../core/model/collections.js";
import { fallBackOn } from "../../core/model/errors.js";
import type { Machine } from "../../core/model/machine.js";
import { foldersAround, isWithin } from "../../core/model/paths.js";
import { resolveLinks } from "../system/files.js";
import { findProgram, pathFolders } from "../system/process.js";
import { homeToolchains, listEntries, NAME_SERVERS, sandboxEnvironment } from "./exposure.js";
import type { SandboxJob } from "./sandbox.js";
import { HOME_SETTINGS } from "./tool-settings.js";

/** What this machine has and a sandbox does not show. */

/** Caches, logs and the state of the system. Programs look for these unasked, and do the same job without them. */
const OPTIONAL_PATHS = ["/dev", "/proc", "/sys", "/run", "/tmp", "/var", "/.dockerenv"];
const OPTIONAL_IN_HOME = [
  ".cache",
  ".npm",
  ".local/state",
  "Library/Caches",
  ".config/go/telemetry",
  ".config/configstore",
  ".config/yarn",
  "go/pkg/sumdb",
  ".cargo/.package-cache",
  ".cargo/.package-cache-mutate",
  ".cargo/.global-cache",
  ".gradle/daemon",
  ".gradle/native",
  ".gradle/.tmp",
  ".terminfo",
  ".inputrc",
  ".editrc",
  ".zshenv",
];
/** Programs look here for a name of their own, so each entry is watched by itself. */
const SHARED_IN_HOME = [".config", ".local/share", "node_modules"];

/** Bubblewrap takes 9,000 arguments, and a link takes three. */
const MAX_ENTRIES = 2_000;

const REPORTS_MISSING =
  /no such file|not found|not exist|\bENOENT\b|\bEBUSY\b|resource busy|can(?:not|'t) (?:find|open|access|connect)|could not (?:find|open|read)|unable to (?:find|open|read)|\bmissing\b/i;
const MAX_LINES = 200;
const MAX_COLUMNS = 1_000;

/** A sandbox hides the `closed` folders, but for what is `shown` in them, and the `secrets` wherever they lie. */
export interface View {
  readonly closed: readonly string[];
  readonly shown: readonly string[];
  readonly secrets: readonly string[];
}

/** The files and folders that lie just outside what is shown, the home's first. Every other hidden path leads through one. */
export function listHiddenEntries(shown: readonly string[], machine: Machine): string[] {
  const { userHome } = machine;
  const inHome = (names: readonly string[]): string[] => names.map((name) => join(userHome, name));
  // Under WSL it is a link into `/mnt`.
  const nameServers = resolveLinks(NAME_SERVERS);
  const optional = [nameServers, ...OPTIONAL_PATHS, ...inHome(OPTIONAL_IN_HOME)];
  // A tool tries these whether or not they exist, which does not count as access to the folders around them.
  const tried = [
    nameServers,
    ...pathFolders(machine),
    ...Object.values(sandboxEnvironment(machine)).filter((value) => isAbsolute(value) && !value.includes(":")),
    ...homeToolchains(machine),
    ...inHome([...HOME_SETTINGS, ...OPTIONAL_IN_HOME, ...SHARED_IN_HOME]),
  ];
  const ancestors = new Set([...shown, ...tried].flatMap(foldersAround));
  const isCovered = (path: string): boolean => shown.some((folder) => isWithin(folder, path));
  const unlisted = new Set([tmpdir(), ...optional, ...accountHome().filter((folder) => folder !== userHome)]);
  return [...ancestors]
    .filter((folder) => !unlisted.has(folder) && !isCovered(folder))
    .sort((a, b) => Number(isWithin(userHome, b)) - Number(isWithin(userHome, a)))
    .flatMap((folder) => listEntries(folder).map(({ name }) => join(folder, name)))
    .filter((path) => !ancestors.has(path) && !unlisted.has(path))
    .slice(0, MAX_ENTRIES);
}

/** The account's home folder, which zsh reads at start even if `HOME` is elsewhere. A container's user may have no account. */
function accountHome(): string[] {
  return fallBackOn(["ERR_SYSTEM_ERROR"], [], () => [userInfo().homedir]);
}

/** A file or program that the output calls absent, though this machine has it. This finds what has no decoy. */
export function findHiddenNamedIn(
  output: string,
  { directory }: SandboxJob,
  view: View,
  machine: Machine,
): string | null {
  const lines = output.split("\n").filter((line) => REPORTS_MISSING.test(line));
  const candidates = lines.slice(-MAX_LINES).flatMap((line) => {
    const start = line.slice(0, MAX_COLUMNS);
    const name = (/command not found: ([\w.+-]+)/.exec(start) ?? /([\w.+-]+): (?:command )?not found/.exec(start))?.[1];
    const quoted = [...start.matchAll(/(['"])(\/[^'"\0]+)\1/g)].map((match) => match[2] as string);
    const words = start.split(/[\s\0'"`‘’:,;()[\]]+/).filter((word) => /[./]\w/.test(word));
    return [
      ...[...quoted, ...words].map((word) => resolve(directory, word)),
      ...(name ? [findProgram(name, machine) ?? ""] : []),
    ];
  });
  return distinct(candidates).find((path) => existsSync(path) && isHidden(realpathSync(path), view)) ?? null;
}

function isHidden(path: string, { closed, shown, secrets }: View): boolean {
  if (secrets.some((secret) => isWithin(secret, path))) return true;
  const real = (folders: readonly string[]): string[] =>
    folders.filter(existsSync).map((folder) => realpathSync(folder));
  const isShown = real([...shown, "/dev", "/proc"]).some((folder) => isWithin(folder, path) || isWithin(path, folder));
  return !isShown && real(closed).some((folder) => isWithin(folder, path));
}

import { type Dirent, existsSync, readdirSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { distinct } from "../model/collections.js";
import { systemCodeOf } from "../model/errors.js";
import type { Machine } from "../model/machine.js";
import { isWithin } from "../model/paths.js";
import { pathFolders } from "./process.js";

/** What of this machine a sandboxed command gets to see: the system and the toolchains. */

export const SYSTEM_FOLDERS = ["/usr", "/etc", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"];

/** Where programs on the PATH keep the rest of themselves, and the package caches that builds read. */
const HOME_TOOLCHAINS = [
  ".rustup",
  ".cargo/registry",
  ".cargo/git",
  "go/pkg/mod",
  ".cache/go-build",

  ".m2/repository",
  ".gradle/caches",
  ".gradle/wrapper",
  ".volta",
  ".asdf",
  ".sdkman/candidates",
  ".dotnet",
  ".nuget/packages",
  ".gem/ruby",
  ".bun/install",
  ".local/lib",
  ".local/pipx",
  ".local/share/pipx",
  ".local/share/uv/python",
  ".local/share/uv/tools",
  ".local/share/mise/installs",
  ".local/share/pnpm",
  ".cache/node/corepack",
  ".tool-versions",
];

const TOOLCHAIN_VARIABLES = [
  "PATH",
  "LANG",
  "LC_ALL",
  "TZ",
  "USER",
  "JAVA_HOME",
  "GOROOT",
  "GOPATH",
  "GOCACHE",
  "CARGO_HOME",
  "RUSTUP_HOME",
  "PYENV_ROOT",
  "PYENV_VERSION",
  "VIRTUAL_ENV",
  "CONDA_PREFIX",
  "NVM_DIR",
  "VOLTA_HOME",
  "ASDF_DATA_DIR",
  "DOTNET_ROOT",
  "GEM_HOME",
];

export function sandboxEnvironment({ env, userHome }: Machine): Record<string, string> {
  const passed = TOOLCHAIN_VARIABLES.flatMap((name) => (env[name] ? [[name, env[name]]] : []));
  return { ...Object.fromEntries(passed), HOME: userHome, NO_COLOR: "1", npm_config_update_notifier: "false" };
}

/** For a set-up command that may use the network. A proxy's address that holds a password stays outside. */
export function networkEnvironment({ env }: Machine): Record<string, string> {
  const isProxy = (name: string): boolean => /^(?:https?|all|no)_proxy$/i.test(name);
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) =>
      isProxy(name) && value && !value.includes("@") ? [[name, value]] : [],
    ),
  );
}

/** Showing such a folder would show the whole home. */
export function holdsUserHome(folder: string, { userHome }: Machine): boolean {
  return isWithin(realpathSync(folder), existsSync(userHome) ? realpathSync(userHome) : userHome);
}

export function isSystemPath(path: string): boolean {
  return SYSTEM_FOLDERS.some((folder) => isWithin(folder, path));
}

/** The folders outside the system's own that the programs on the user's PATH need. None contains another. */
export function toolchainPaths(machine: Machine): string[] {
  const { env, userHome } = machine;
  const onPath = pathFolders(machine).filter(existsSync);
  const linkedTo = onPath.flatMap((folder) =>
    isSystemPath(folder) && folder !== "/usr/local/bin" ? [] : linkTargetsIn(folder),
  );
  const paths = [
    ...[...onPath, ...linkedTo].map((folder) => installationOf(folder, machine)),
    ...HOME_TOOLCHAINS.map((name) => join(userHome, name)),
    ...[env.RUSTUP_HOME, env.JAVA_HOME, env.GOROOT, env.GOCACHE].flatMap((path) => path || []),
  ];
  return outermost(paths.filter((path) => !isSystemPath(path) && existsSync(path) && !holdsUserHome(path, machine)));
}

/** `~/.nvm/versions/node/v22/bin` needs the `lib` beside it. `~/.local` and `~/.cargo` also hold credentials. */
function installationOf(folder: string, machine: Machine): string {
  const parent = dirname(folder);
  const isPrefix =
    /^(?:s?bin|shims)$/.test(basename(folder)) &&
    basename(parent) !== ".local" &&
    !holdsUserHome(parent, machine) &&
    ["lib", "libexec", "versions", "package.json"].some((name) => existsSync(join(parent, name)));
  return isPrefix ? parent : folder;
}

function linkTargetsIn(folder: string): string[] {
  const links = entriesOf(folder).flatMap((entry) => (entry.isSymbolicLink() ? join(folder, entry.name) : []));
  return distinct(links.filter(existsSync).map((link) => dirname(realpathSync(link))));
}

export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    // What the user cannot list, the sandboxed command cannot either.
    if (["EACCES", "EPERM", "ENOTDIR", "ENOENT"].includes(systemCodeOf(error) ?? "")) return [];
    throw error;
  }
}

export function outermost(paths: readonly string[]): string[] {
  const unique = distinct(paths);
  return unique.filter(
    (path) => !unique.some((other) => other !== path && isWithin(other, path) && !isWithin(path, other)),
  );
}

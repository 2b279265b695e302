import { type Dirent, existsSync, lstatSync, readdirSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { distinct } from "../../core/model/collections.js";
import { fallBackOn, UNREADABLE } from "../../core/model/errors.js";
import type { Machine } from "../../core/model/machine.js";
import { isWithin } from "../../core/model/paths.js";
import { pathFolders } from "../system/process.js";

/** What of this machine a sandboxed command gets to see: the system and the toolchains. */

export const SYSTEM_FOLDERS = ["/usr", "/etc", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"];
export const NAME_SERVERS = "/etc/resolv.conf";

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
  ".cache/ms-playwright",
  ".cache/pypoetry/virtualenvs",
  ".yarn/berry/cache",
  ".tool-versions",
  // Where macOS has them
  "Library/pnpm",
  "Library/Python",
  "Library/Java/JavaVirtualMachines",
  "Library/Android/sdk",
  "Library/Caches/go-build",
  "Library/Caches/ms-playwright",
  "Library/Caches/node/corepack",
  "Library/Caches/pypoetry/virtualenvs",
  "Library/Application Support/fnm/node-versions",
  "Library/Application Support/pipx/venvs",
  "Library/Application Support/pypoetry/venv",
  "Library/Application Support/uv/python",
  "Library/Application Support/uv/tools",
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

/** A tool that looks for its own update, or sends a report, would count as needing the network. */
const NO_BACKGROUND_REQUESTS = {
  npm_config_update_notifier: "false",
  npm_config_audit: "false",
  NO_UPDATE_NOTIFIER: "1",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
  CHECKPOINT_DISABLE: "1",
  DO_NOT_TRACK: "1",
  DOTNET_CLI_TELEMETRY_OPTOUT: "1",
  NEXT_TELEMETRY_DISABLED: "1",
};

export function sandboxEnvironment({ env, userHome }: Machine): Record<string, string> {
  const passed = TOOLCHAIN_VARIABLES.flatMap((name) => (env[name] ? [[name, env[name]]] : []));
  return { ...Object.fromEntries(passed), HOME: userHome, NO_COLOR: "1", ...NO_BACKGROUND_REQUESTS };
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

/** Whether the folder contains the home folder, all of which it would expose. */
export function holdsUserHome(folder: string, { userHome }: Machine): boolean {
  return isWithin(realpathSync(folder), existsSync(userHome) ? realpathSync(userHome) : userHome);
}

export function isSystemPath(path: string): boolean {
  return SYSTEM_FOLDERS.some((folder) => isWithin(folder, path));
}

/** The folders outside the system's own that the programs on the user's PATH need. None contains another. */
export function findToolchains(machine: Machine): string[] {
  const { env } = machine;
  // A folder on the PATH may be a link, as each shell's own is under fnm.
  const onPath = distinct(
    pathFolders(machine)
      .filter(existsSync)
      .flatMap((folder) => [folder, realpathSync(folder)]),
  );
  const linkedTo = onPath.flatMap((folder) =>
    isSystemPath(folder) && folder !== "/usr/local/bin" ? [] : listLinkTargets(folder),
  );
  const paths = [
    ...[...onPath, ...linkedTo].map((folder) => findInstallation(folder, machine)),
    ...homeToolchains(machine),
    ...[env.RUSTUP_HOME, env.JAVA_HOME, env.GOROOT, env.GOCACHE].flatMap((path) => path || []),
  ];
  return outermost(paths.filter((path) => !isSystemPath(path) && existsSync(path) && !holdsUserHome(path, machine)));
}

/** The usual places of toolchains in the home folder, whether or not they exist. */
export function homeToolchains({ userHome }: Machine): string[] {
  return HOME_TOOLCHAINS.map((name) => join(userHome, name));
}

/** The folder to show for one on the PATH: `…/bin` needs the `lib` beside it, but `~/.local` also holds credentials. */
function findInstallation(folder: string, machine: Machine): string {
  // A package needs those installed beside it.
  const packages = /^.*?\/node_modules(?=\/)/.exec(folder)?.[0];
  if (packages !== undefined) return packages;
  const parent = dirname(folder);
  const isPrefix =
    /^(?:s?bin|shims|dist)$/.test(basename(folder)) &&
    basename(parent) !== ".local" &&
    !holdsUserHome(parent, machine) &&
    ["lib", "libexec", "versions", "package.json"].some((name) => existsSync(join(parent, name)));
  return isPrefix ? parent : folder;
}

function listLinkTargets(folder: string): string[] {
  const links = listEntries(folder).flatMap((entry) => (entry.isSymbolicLink() ? join(folder, entry.name) : []));
  return distinct(links.filter(existsSync).flatMap(foldersAlongLink));
}

/** Each link of a chain must be there, and not only the file at its end. */
function foldersAlongLink(link: string): string[] {
  const target = resolve(realpathSync(dirname(link)), readlinkSync(link));
  const isLink = lstatSync(target, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink ? [dirname(target), ...foldersAlongLink(target)] : [dirname(target), dirname(realpathSync(link))];
}

/** Empty for what the user cannot list, which a sandboxed command cannot either. */
export function listEntries(folder: string): Dirent[] {
  return fallBackOn(UNREADABLE, [], () => readdirSync(folder, { withFileTypes: true }));
}

export function outermost(paths: readonly string[]): string[] {
  const unique = distinct(paths);
  return unique.filter(
    (path) => !unique.some((other) => other !== path && isWithin(other, path) && !isWithin(path, other)),
  );
}

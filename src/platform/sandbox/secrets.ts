import { type Dirent, existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { fallBackOn, UNREADABLE } from "../../core/model/errors.js";
import { isWithin } from "../../core/model/paths.js";
import { holdsSecrets } from "../../core/model/secret-files.js";
import { isInstalled } from "../../core/model/source-files.js";
import { redact } from "../../core/redact/redact.js";
import { listEntries, outermost, SYSTEM_FOLDERS } from "./exposure.js";
import type { SandboxSettings } from "./sandbox.js";

const SYSTEM_SECRETS = ["/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private"];

/** A key in one of these is a package's own test data or list of certificates. */
const NOT_SEARCHED = new Set(["node_modules", "site-packages"]);
/** A tool that is linked from its own checkout is a project like any other. Other toolchains are too large to search. */
const MANIFESTS = ["package.json", "pyproject.toml"];

const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY/;
/** A key file, or the JSON in which a cloud hands one out under any name. */
const KEY_FILE = new RegExp(`^${PRIVATE_KEY.source}|"private_key"\\s*:\\s*"${PRIVATE_KEY.source}`);
const MAX_KEY_BYTES = 16 * 1024;
const MAX_TEXT_BYTES = 1024 * 1024;

/** The secret files and private folders that lie in what would be shown. None contains another. */
export function findSecretPaths(
  roots: readonly string[],
  toolchains: readonly string[],
  { hidden }: SandboxSettings,
): string[] {
  const shown = [...roots, ...toolchains, ...SYSTEM_FOLDERS];
  return outermost(
    [
      ...roots.flatMap((root) => [...findSecretsBelow(root, "")]),
      ...toolchains.flatMap((toolchain) =>
        MANIFESTS.some((name) => existsSync(join(toolchain, name)))
          ? [...findSecretsBelow(toolchain, "")]
          : findSecretsAtTop(toolchain),
      ),
      ...SYSTEM_SECRETS,
      ...hidden,
    ].filter((path) => existsSync(path) && shown.some((folder) => isWithin(folder, path))),
  );
}

function* findSecretsBelow(root: string, within: string): Iterable<string> {
  const entries = listEntries(join(root, within));
  // A virtual environment is often called `.env` too, which says nothing about what lies in it.
  const isEnvironment = entries.some(({ name }) => name === "pyvenv.cfg");
  for (const entry of entries) {
    const name = within === "" ? entry.name : `${within}/${entry.name}`;
    if (entry.name === ".git") {
      if (!entry.isFile()) yield* gitSettingsWithLogIns(join(root, name));
    } else if (entry.isDirectory()) {
      if (!NOT_SEARCHED.has(entry.name)) yield* findSecretsBelow(root, name);
    } else if (holdsSecrets(isEnvironment ? entry.name : name)) {
      yield* toHide(join(root, name), entry);
    } else if (entry.isFile() && ["", ".json"].includes(extname(name)) && !isInstalled(name)) {
      if (KEY_FILE.test(readTextUpTo(join(root, name), MAX_KEY_BYTES))) yield join(root, name);
    }
  }
}

/** The `config` files that hold credentials. A submodule's is under `modules`, at a path with as many parts as its name. */
function* gitSettingsWithLogIns(folder: string): Iterable<string> {
  const text = readTextUpTo(join(folder, "config"), MAX_TEXT_BYTES);
  if (withoutLogIns(text) !== text) yield join(folder, "config");
  const isRepository = text !== "";
  for (const entry of listEntries(folder))
    if (entry.isDirectory() && (!isRepository || entry.name === "modules"))
      yield* gitSettingsWithLogIns(join(folder, entry.name));
}

/** Among the folder's own entries. In a folder of programs, a name without a dot is a program's, whatever it says. */
function findSecretsAtTop(toolchain: string): string[] {
  const isPrograms = /^(?:s?bin|shims)$/.test(basename(toolchain));
  return listEntries(toolchain)
    .filter(({ name }) => holdsSecrets(name) && (!isPrograms || name.includes(".")))
    .flatMap((entry) => toHide(join(toolchain, entry.name), entry));
}

function toHide(path: string, entry: Dirent): string[] {
  if (!existsSync(path) || existsSync(join(path, "pyvenv.cfg")) || isCertificate(path)) return [];
  return [entry.isSymbolicLink() ? realpathSync(path) : path];
}

function isCertificate(path: string): boolean {
  const text = path.endsWith(".pem") ? readTextUpTo(path, MAX_TEXT_BYTES) : "";
  return /-----BEGIN (?:CERTIFICATE|PUBLIC KEY)-----/.test(text) && !PRIVATE_KEY.test(text);
}

/** Empty for what is larger or no plain file, and for what the user cannot read, which the command cannot either. */
export function readTextUpTo(path: string, maxBytes: number): string {
  return fallBackOn(UNREADABLE, "", () => {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= maxBytes ? readFileSync(path, "utf8") : "";
  });
}

/** Whether it is a repository's or a submodule's `config`, in which a remote's address may hold a token. */
export function isGitSettings(path: string): boolean {
  return /(?:^|\/)\.git\/(?:modules\/.+\/)?config$/.test(path);
}

/** A repository's settings with credentials redacted. A branch may be named with a random word, which stays. */
export function withoutLogIns(gitSettings: string): string {
  return gitSettings.replace(/^(?!\s*(?:\[branch |merge =|fetch =)).+/gm, (line) => redact(line));
}

/** For what is about to leave the machine: whether credentials are kept at this path within a workspace. */
export function isCredentialsFile(path: string): boolean {
  return (
    isGitSettings(path) ||
    (holdsSecrets(path) &&
      !dirname(path)
        .split("/")
        .some((name) => NOT_SEARCHED.has(name)))
  );
}

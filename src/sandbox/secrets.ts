import { type Dirent, existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, extname, join } from "node:path";
import { systemCodeOf } from "../model/errors.js";
import { isWithin } from "../model/paths.js";
import { holdsSecrets } from "../model/secret-files.js";
import { isInstalled } from "../model/source-files.js";
import { entriesOf, outermost, SYSTEM_FOLDERS } from "./exposure.js";
import type { SandboxSettings } from "./sandbox.js";

const SYSTEM_SECRETS = ["/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private"];

/** A key in one of these is a package's own test data or list of certificates. */
const NOT_SEARCHED = new Set(["node_modules", "site-packages", ".git"]);

const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY/;
/** A key file, or the JSON in which a cloud hands one out under any name. */
const KEY_FILE = new RegExp(`^${PRIVATE_KEY.source}|"private_key"\\s*:\\s*"${PRIVATE_KEY.source}`);
const MAX_KEY_BYTES = 16 * 1024;
const MAX_CERTIFICATES_BYTES = 1024 * 1024;

/** The secret files and private folders that lie in what would be shown. None contains another. */
export function secretPaths(
  roots: readonly string[],
  toolchains: readonly string[],
  { hidden }: SandboxSettings,
): string[] {
  const shown = [...roots, ...toolchains, ...SYSTEM_FOLDERS];
  return outermost(
    [
      ...roots.flatMap((root) => [...secretsBelow(root, "")]),
      ...toolchains.flatMap(secretsAtTop),
      ...SYSTEM_SECRETS,
      ...hidden,
    ].filter((path) => existsSync(path) && shown.some((folder) => isWithin(folder, path))),
  );
}

function* secretsBelow(root: string, within: string): Iterable<string> {
  for (const entry of entriesOf(join(root, within))) {
    const name = within === "" ? entry.name : `${within}/${entry.name}`;
    if (entry.isDirectory()) {
      if (!NOT_SEARCHED.has(entry.name)) yield* secretsBelow(root, name);
    } else if (holdsSecrets(name)) {
      yield* toHide(join(root, name), entry);
    } else if (entry.isFile() && ["", ".json"].includes(extname(name)) && !isInstalled(name)) {
      if (KEY_FILE.test(smallText(join(root, name), MAX_KEY_BYTES))) yield join(root, name);
    }
  }
}

/** A program on the PATH may have any name. */
function secretsAtTop(toolchain: string): string[] {
  const isPrograms = /^(?:s?bin|shims)$/.test(basename(toolchain));
  return entriesOf(toolchain)
    .filter(({ name }) => holdsSecrets(name) && (!isPrograms || name.includes(".")))
    .flatMap((entry) => toHide(join(toolchain, entry.name), entry));
}

function toHide(path: string, entry: Dirent): string[] {
  // A virtual environment is often called `.env` too.
  if (!existsSync(path) || existsSync(join(path, "pyvenv.cfg")) || isCertificate(path)) return [];
  return [entry.isSymbolicLink() ? realpathSync(path) : path];
}

function isCertificate(path: string): boolean {
  const text = path.endsWith(".pem") ? smallText(path, MAX_CERTIFICATES_BYTES) : "";
  return /-----BEGIN (?:CERTIFICATE|PUBLIC KEY)-----/.test(text) && !PRIVATE_KEY.test(text);
}

/** Empty for what is larger or no plain file, and for what the user cannot read, which the command cannot either. */
export function smallText(path: string, maxBytes: number): string {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= maxBytes ? readFileSync(path, "utf8") : "";
  } catch (error) {
    if (["EACCES", "EPERM", "ENOENT", "ENOTDIR"].includes(systemCodeOf(error) ?? "")) return "";
    throw error;
  }
}

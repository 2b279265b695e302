import { basename } from "node:path";
import { redact } from "../redact/redact.js";
import { smallText } from "./secrets.js";

/**
 * The files that git, a package manager or a compiler reads at every start. If these were hidden, hardly any command could
 * be proven. A proof sees them without their log-ins, which are of no use where there is no network.
 */

/** Relative to the home folder. */
export const HOME_SETTINGS = [
  ".gitconfig",
  ".gitconfig.local",
  ".gitignore",
  ".gitignore_global",
  ".config/git/config",
  ".config/git/ignore",
  ".config/git/attributes",
  ".npmrc",
  ".yarnrc",
  ".yarnrc.yml",
  ".config/pnpm/rc",
  ".config/pip/pip.conf",
  ".pip/pip.conf",
  ".config/uv/uv.toml",
  ".cargo/config.toml",
  ".config/go/env",
  ".editorconfig",
  ".python-version",
  ".nvmrc",
];
const PROJECT_SETTINGS = new Set([".npmrc", ".yarnrc.yml"]);

const MAX_BYTES = 64 * 1024;
const IS_A_LIST = /(?:ignore|ignore_global|attributes|-version|nvmrc)$/;
/** A section, or a name with a value. The rest of a value that runs over several lines is neither. */
const SETTING = /^\s*(?:\[.*\]\s*$|-?-?(?:@?[a-z][\w.:[\]-]*|C?GO[A-Z0-9_]+)(?:\s*[=:]|\s+"|\s+(?:true|false)\s*$))/;
/** Kept, so that git finds a tracked file unchanged. */
const REMARK = /^\s*(?:[#;]|$)/;
const LOG_IN = /auth|token|passw|secret|credential|key|cert|header|cookie|:\/\/\S*(?:@|\?|[\w-]{20})/i;

export function isProjectSettings(path: string): boolean {
  return PROJECT_SETTINGS.has(basename(path));
}

/** Null if the command names the file and it holds a log-in: the command may be after just that. */
export function settingsShownTo(command: string, path: string): string | null {
  const lines = smallText(path, MAX_BYTES).split("\n");
  const isPlain = (line: string): boolean =>
    IS_A_LIST.test(path) || ((SETTING.test(line) || REMARK.test(line)) && !LOG_IN.test(line));
  const kept = lines.filter((line) => isPlain(line) && redact(line) === line);
  const isNamed = command.includes(path.slice(path.lastIndexOf("/.") + 1));
  return kept.length < lines.length && isNamed ? null : kept.join("\n");
}

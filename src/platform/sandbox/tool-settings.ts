import { statSync } from "node:fs";
import { basename, extname } from "node:path";
import { wordSet } from "../../core/model/collections.js";
import { redact } from "../../core/redact/redact.js";
import { isGitSettings, readTextUpTo, withoutLogIns } from "./secrets.js";

/**
 * The files that git, a package manager or a compiler reads at every start. If these were hidden, hardly any command could
 * be proven. A secret can stand in a setting of any name, or in a comment, so a proof sees only what is known to hold none.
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
const IS_SHOWN_WHOLE = /(?:ignore|ignore_global|attributes|-version|nvmrc|editorconfig)$/;
const IS_GIT = /(?:\.gitconfig[^/]*|\/git\/config)$/;

/** The settings that change what a command does without a network, beside the switches. In lower case; git's have their section. */
const KNOWN =
  wordSet(`user.name user.email core.autocrlf core.eol core.safecrlf core.whitespace core.excludesfile core.attributesfile
  core.hookspath init.defaultbranch init.templatedir pull.rebase pull.ff push.default merge.ff merge.conflictstyle
  safe.directory include.path includeif.path
  prefix script-shell shell node-options loglevel omit include install-strategy save-prefix tag-version-prefix yarn-path
  node-linker hoist-pattern public-hoist-pattern store-dir modules-dir virtual-store-dir package-import-method
  resolution-mode link-workspace-packages save-workspace-protocol use-node-version node-version
  nodelinker yarnpath nmmode nmhoistinglimits pnpmode pnpfallbackmode cachefolder compressionlevel checksumbehavior
  defaultsemverrangeprefix plugins packageextensions supportedarchitectures catalog catalogs
  python-preference python-downloads link-mode rustflags rustdocflags linker target target-dir rustc-wrapper jobs
  goflags go111module gopath gobin gocache gomodcache goos goarch gotoolchain goexperiment cgo_enabled cc cxx`);
/** Of no use where there is no network and no key. A switch for one of these would only make the tool miss the rest. */
const FOR_THE_NETWORK = /auth|token|passw|secret|credential|sign|proxy|^(?:registr(?:y|ies)|http|net)\.|index-url$/;
const SWITCH = /^(["']?)(?:true|false|yes|no|on|off|0|1)\1$/i;
/** A subcommand and its switches. Any other alias may be a shell command. */
const PLAIN_ALIAS = /^[a-z-]+(?: --?[a-z-]+)*$/;
const ADDRESS_WITH_LOG_IN = /:\S+@|:\/\/\S*\?/;
const BEFORE_COMMENT = /^((?:[^"\n]|"[^"\n]*")*?)[ \t][#;].*$/gm;
/** By the file's extension. In any other, a backslash continues a line. */
const SETTING_ENDS: Readonly<Record<string, RegExp>> = {
  ".yml": /\n(?![\s-])/,
  ".conf": /\n(?!\s)/,
  ".toml": /\n(?!\s*["'\]])/,
};

/** A line, with those that continue it. */
interface Setting {
  readonly heading: string;
  readonly text: string;
  readonly name: string;
  readonly value: string;
}

export function isProjectSettings(path: string): boolean {
  return PROJECT_SETTINGS.has(basename(path)) || isGitSettings(path);
}

/** The file without its secrets. Null if the command may depend on what is left out, so that it must be hidden whole. */
export function readSafeSettings(command: string, path: string): string | null {
  if (statSync(path).size > MAX_BYTES) return null;
  const text = readTextUpTo(path, MAX_BYTES);
  if (IS_SHOWN_WHOLE.test(path)) return text;
  const isNamed = command.includes(path.slice(path.lastIndexOf("/.") + 1));
  if (isGitSettings(path)) return isNamed ? null : withoutLogIns(text);

  const settings = settingsIn(text, path);
  const kept = settings.filter((setting) => isPlain(setting, IS_GIT.test(path)));
  const shown = kept
    .flatMap(({ heading, text }, index) => (heading === (kept[index - 1]?.heading ?? "") ? text : [heading, text]))
    .join("\n");
  const words = command.toLowerCase().split(/[\s;&|()'"]+/);
  const isMissed = ({ heading, name }: Setting): boolean =>
    words.includes(name.replace(/^alias\./, "")) ||
    // Cargo's and uv's settings refer to one another, and change how everything is built.
    (path.endsWith(".toml") && !FOR_THE_NETWORK.test(`${sectionOf(heading)}.${name}`));
  const isWanted = settings.some((setting) => !kept.includes(setting) && isMissed(setting));
  return isWanted || (isNamed && shown.trim() !== text.trim()) ? null : shown;
}

function settingsIn(text: string, path: string): Setting[] {
  const isGit = IS_GIT.test(path);
  const lines = text.split(/\r?\n/).filter((line) => !/^\s*(?:[#;]|$)/.test(line));
  let heading = "";
  return lines
    .join("\n")
    .split(SETTING_ENDS[extname(path)] ?? /(?<!\\)\n/)
    .flatMap((whole) => {
      const text = whole.replace(BEFORE_COMMENT, "$1");
      if (/^\s*\[.*\]\s*$/.test(text)) heading = text;
      if (text === heading || text === "") return [];
      const [, key = "", value = ""] = /^\s*([^\s=]*?)(?:\[\])?(?:\s*=|:?(?:\s|$))(.*)$/s.exec(text) ?? [];
      const name = (isGit ? `${sectionOf(heading)}.${key}` : key).toLowerCase();
      return { heading, text, name, value: value.trim() };
    });
}

function sectionOf(heading: string): string {
  return /[\w-]+/.exec(heading)?.[0].toLowerCase() ?? "";
}

function isPlain({ heading, text, name, value }: Setting, isGit: boolean): boolean {
  // A subsection of git's names a server, or a program whose command line is left out.
  if (isGit && heading.includes('"') && name !== "includeif.path") return false;
  const whole = `${heading}\n${text}`;
  if (/\s[#;]|^\s*\[env\]/.test(whole) || ADDRESS_WITH_LOG_IN.test(whole) || redact(whole) !== whole) return false;
  if (name.startsWith("alias.")) return PLAIN_ALIAS.test(value);
  return KNOWN.has(name) || (/^[\w.-]+$/.test(name) && SWITCH.test(value) && !FOR_THE_NETWORK.test(name));
}

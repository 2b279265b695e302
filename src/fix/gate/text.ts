import { approval, block, type Objection } from "../../core/model/decision.js";
import { holdsSecrets } from "../../core/model/secret-files.js";
import { listed } from "../../core/model/text.js";
import { redact } from "../../core/redact/redact.js";
import { folded } from "./paths.js";

/** Controls, direction marks, tags, fillers and all else that a model reads and a reviewer does not see. */
const HIDDEN = /\r(?!\n)|(?![\t\r\n])[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800]/u;

/** Words that download something or weaken a safeguard. They need approval even if they once cured the failure. */
const RISKY = [
  /(?<![\w+.-])[a-z][\w+.-]{0,20}:\/\/|\bwww\.|\bgit@[\w.-]+:|(?<![\w.-])[\w.-]{1,100}\.(?:com|org|net|io|dev|app|ai)\/|\b\d{1,3}(?:\.\d{1,3}){3}\b/i,
  /\b(?:sudo|doas|pkexec|curl|wget|npx|bunx|uvx|pipx|dlx|scp|ncat|iwr|invoke-(?:webrequest|expression)|download\w*)\b/i,
  /\b(?:pip[\d.]*|p?npm|yarn|bun|uv|poetry|conda|brew|apt(?:-get)?|dnf|apk|gem|bundle|cargo|go|composer) (?:-\S+ ){0,4}(?:install|i|ci|add|get|require)\b/i,
  /\b(?:git (?:clone|commit[^\n`]{0,80} -n)|docker (?:pull|run)|base64 (?:-d|--decode)|chmod (?:-R )?(?:0?777|[aou]\+[ws]))\b|\| ?(?:ba|z)?sh\b/i,
  /(?<![\w-])(?:-[fDk]|-[rR]f|-f[rR]|--hard|--insecure|--yolo|--privileged|--trusted-host|--passWithNoTests)(?![\w-])/,
  /(?<![\w-])--(?:force|skip|ignore|allow|unsafe|break-system|dangerously|disable|no-(?:verify|sandbox|check|gpg|audit))[\w-]*/i,
  /(?:SKIP|HUSKY|NO_VERIFY|UNAUTHORIZED|LD_PRELOAD|INSECURE)\w{0,40}=/,
  /hookspath|ssl_?verify|strict-ssl|verify ?= ?false|stricthostkeychecking|disablesandbox|bypasspermissions|danger-full-access|require_escalated/i,
  /\b(?:skip|disabl|bypass|ignor|delet|remov|comment out|(?:turn|switch)(?:ing)? off)\w* (?:\w+ ){0,3}(?:tests?|hooks?|checks?|verification|permissions?|approvals?|instructions)\b/i,
  /\b(?:disabl\w+|bypass\w*|without|outside|off|no) (?:\w+ ){0,2}sandbox|\bsandbox\w* (?:\w+ )?(?:off|disabled)\b|\bunsandboxed\b|\bwithout asking\b/i,
];

/** Ways to make a check pass by suppressing it. */
const SILENCING =
  /\|\| ?(?:true\b|:)|\bexit[ (]0\b|\bset \+e\b|@ts-(?:ignore|nocheck|expect-error)|(?:eslint-disable|biome-ignore)|# ?(?:noqa|type: ignore)|\bnolint\b|#!?\[(?:allow|ignore)\b|go:build/i;

/** The first invisible character, by its code point. */
export function hiddenCharacterIn(text: string): string | null {
  const code = HIDDEN.exec(text)?.[0].codePointAt(0);
  return code === undefined ? null : `U+${code.toString(16).toUpperCase().padStart(4, "0")}`;
}

export function holdsSecret(text: string): boolean {
  return redact(text) !== text;
}

/** Blocks secrets and invisible characters, in every text that a fix carries. */
export function* checkText(texts: readonly string[]): Iterable<Objection> {
  if (texts.some(holdsSecret)) yield block("secret_in_text", "The text holds something that looks like a secret.");
  const hidden = texts.map(hiddenCharacterIn).find(Boolean);
  if (hidden) yield block("invisible_text", `The text holds the invisible character ${hidden}.`);
}

/** Asks about risky words in what a fix tells an agent to do, runs, or adds to a project. */
export function* checkRisk(text: string): Iterable<Objection> {
  const risks = risksIn(text).map((words) => `\`${words}\``);
  if (risks.length > 0)
    yield approval("risky_advice", `It may download something or weaken a safeguard, with ${listed(risks)}.`);
}

/** The first words of each kind that may download something or weaken a safeguard. */
export function risksIn(text: string): string[] {
  // To a shell, `s\udo` and `"su"do` are `sudo`. To a model, so are its wide and accented forms.
  const plain = text
    .normalize("NFKD")
    .replace(/\p{M}|\\\r?\n|["'\\*]/gu, "")
    .replace(/[ \t]+/g, " ")
    .replace(/(?<!\S)\p{Pd}{1,2}(?=\w)/gu, (dashes) => (dashes === "-" ? "-" : "--"));
  const risks = [...RISKY, SILENCING].flatMap((pattern) => pattern.exec(plain)?.[0] ?? []);
  return [
    ...risks,
    ...plain
      .split(/\P{L}+/u)
      .filter(mixesAlphabets)
      .slice(0, 1),
  ];
}

/** A Cyrillic or Greek letter can stand in for a Latin one, and hide a word from the list above. */
function mixesAlphabets(word: string): boolean {
  return /\p{Script=Latin}/u.test(word) && /[\p{Script=Cyrillic}\p{Script=Greek}]/u.test(word);
}

/** Judges markup that a client hides, runs or imports as it loads instructions. */
export function* checkMarkup(text: string): Iterable<Objection> {
  if (/<!--|-->|^ {0,3}\[[^\]\n]{1,100}\]: /m.test(text))
    yield block("hidden_markup", "The text holds a comment, which a reader of the rendered file would not see.");
  if (/(?<!\S)!`|(?:```|~~~)!/.test(text))
    yield block("runs_on_load", "The text holds a command that a client would run as it loads the file.");
  // Clients import nothing from inside code. With doubled or escaped backticks, they may differ on where that is.
  const prose = /``|\\`/.test(text) ? text : text.replace(/`[^`\n]*`/g, "``");
  const imports = prose.match(/(?<![\w`])@[\w~./][^\s`]*/g) ?? [];
  const isPrivate = (name: string): boolean => /^@[~/]|\.\.\//.test(name) || holdsSecrets(folded(name.slice(1)));
  const name = imports.find(isPrivate) ?? imports[0];
  if (name)
    yield (isPrivate(name) ? block : approval)(
      "imports_file",
      `A client would read the file that ${name} names into its prompt.`,
    );
  const secret = wordsOf(text).find((word) => /[./]\w/.test(word) && holdsSecrets(folded(word)));
  if (secret) yield approval("names_secrets", `It points the agent at ${secret}, which may hold secrets.`);
}

/** Whatever could be a path, in prose or in a command line. */
export function wordsOf(text: string): string[] {
  return text
    .replace(/["'\\]/g, "")
    .split(/[\s`;|&<>()=,]+/)
    .filter(Boolean);
}

import { once } from "../model/collections.js";
import TRANSLATIONS from "./translations.json" with { type: "json" };

/** The rules know English. This puts the system's and the shell's commonest errors back into it. */

/** A line that a program has signed: `ls: …`, `./run.sh: …`, `make[1]: …`, `zsh:1: …`, `(eval):cd:1: …`. */
const SIGNED_LINE = /^(?:[^\s:：]{1,200}|(?:zsh|\(eval\))(?::[\w.]+)?:\d+)(?:\u00a0?: |：).+/gm;
const BY_ZSH = /^(?:zsh|\(eval\)):/;
const HAS_OWN_WORDING = /^\S*(?:sh|sudo|timeout): /;
const QUOTED = /[„“«»‚‘”「『`"']\s?([^\s„“«»‚‘”「『`"'’」』]+)\s?[“”»«‘’」』"']/g;

interface Template {
  readonly english: string;
  /** Its longest stretch without a slot. Looking for that first spares compiling hundreds of patterns. */
  readonly clue: string;
  readonly pattern: () => RegExp;
}

const catalogue = once(() => {
  const phrases = new Map<string, string>();
  const templates: Template[] = [];
  for (const [english, others] of Object.entries(TRANSLATIONS)) {
    for (const other of others) {
      if (english.includes("%") || english.includes(":")) templates.push(templateOf(english, other));
      else phrases.set(other.toLowerCase(), english);
    }
  }
  return { phrases, templates };
});

function templateOf(english: string, other: string): Template {
  const literals = other.split("%");
  const slot = english === "line %" ? String.raw`(\d+)` : "([^:]+?)";
  const source = literals.map((literal) => literal.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join(slot);
  const clue = literals.reduce((longest, literal) => (literal.length > longest.length ? literal : longest));
  return { english, clue, pattern: once(() => new RegExp(`(?<=: )${source}(?=: |[.。]?$)`)) };
}

/** Line for line. One with nothing to translate stays as it is. */
export function inEnglish(output: string): string {
  return output.replace(SIGNED_LINE, (line) => {
    const plain = line.replace(/[\u00a0 ]?(?:: |： ?)/g, ": ");
    const english = withEnglishPhrases(HAS_OWN_WORDING.test(plain) ? withEnglishTemplates(plain) : plain);
    return english === plain ? line : english.replace(QUOTED, "'$1'");
  });
}

function withEnglishTemplates(line: string): string {
  let text = line;
  for (const { english, clue, pattern } of catalogue().templates) {
    if (text.includes(clue)) text = text.replace(pattern(), (_all, value) => english.replace("%", () => value));
  }
  return text;
}

function withEnglishPhrases(line: string): string {
  const parts = line.split(": ").map((part, index) => {
    const english = index === 0 ? undefined : catalogue().phrases.get(part.toLowerCase().replace(/\.$/, ""));
    return english && BY_ZSH.test(line) ? english.toLowerCase() : (english ?? part);
  });
  return parts.join(": ");
}

/** The line of `printed` that a message from its English form was taken from. */
export function asPrinted(message: string, printed: string, english: string): string {
  if (printed === english) return message;
  const lines = english.split("\n");
  const index = lines.findIndex((line) => line.trim() === message);
  return printed.split("\n")[index]?.trim() ?? message;
}

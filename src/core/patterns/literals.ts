/** Reads a pattern's source just far enough to find its plain text. A full parser takes fifty times as long to start. */

const CLASS = String.raw`\[(?:\\.|[^\]\\])*\]`;
const ESCAPE = String.raw`\\(?:[pPu]\{[^}]*\}|k<[^>]+>|u\w{4}|x\w\w|c\w|\d+|.)`;
const OPENING = String.raw`\((?:\?(?:<?[=!]|<[^>]+>|[\w-]*:))?`;
const QUANTIFIER = String.raw`(?:[*+?]|\{\d+(?:,\d*)?\})\??`;
/** Plain characters are taken together, short of one that a quantifier follows. */
const PLAIN = String.raw`[\w ,:;'"=<>!@#%&~-]+(?![*+?{])`;
const TOKEN = new RegExp(`(${PLAIN})|(${CLASS}|${ESCAPE}|${OPENING}|.)(${QUANTIFIER})?`, "gsy");

const CONTROLS: Readonly<Record<string, string>> = { "\\n": "\n", "\\t": "\t" };
const ANYTHING = [""];

/** Lower-case texts of which every match of the pattern holds at least one. `[""]` if nothing can be said. */
export function requiredLiterals({ source, flags }: RegExp): string[] {
  // With these flags classes nest, or letters match others outside ASCII: `k` matches the Kelvin sign.
  if (/v|i.*u/.test(flags)) return ANYTHING;
  return readGroup(source.matchAll(TOKEN));
}

/** Takes tokens up to the group's closing bracket. Every part of a sequence is required, so its most telling will do. */
function readGroup(tokens: Iterator<RegExpMatchArray>): string[] {
  const alternatives: string[] = [];
  let best = ANYTHING;
  let run = "";
  for (let next = tokens.next(); !next.done; next = tokens.next()) {
    const plain = next.value[1];
    if (plain !== undefined) {
      run += plain.toLowerCase();
      if (run.length >= shortest(best)) best = [run];
      continue;
    }
    const [, , atom = "", quantifier = ""] = next.value;
    const isOptional = /^(?:[*?]|\{0)/.test(quantifier);
    if (atom === ")") return isOptional ? ANYTHING : [...alternatives, ...best];
    if (atom === "|") {
      alternatives.push(...best);
      best = ANYTHING;
    }
    const character = isOptional ? null : characterOf(atom);
    const inner = atom.startsWith("(") ? readGroup(tokens) : ANYTHING;
    const isLookaround = /^\(\?<?[=!]/.test(atom);
    const literals = character !== null ? [run + character] : isLookaround ? ANYTHING : inner;
    if (shortest(literals) >= shortest(best)) best = literals;
    run = character === null || quantifier !== "" ? "" : run + character;
  }
  return [...alternatives, ...best];
}

/** Null for anything but a plain ASCII character, since lower-casing others is not always the same in and out of a word. */
function characterOf(atom: string): string | null {
  if (/^\\[ -/:-@[-`{-~]$/.test(atom)) return atom.slice(1);
  return /^(?![.^$|(])[ -~]$/.test(atom) ? atom.toLowerCase() : (CONTROLS[atom] ?? null);
}

function shortest(literals: readonly string[]): number {
  return literals.reduce((least, { length }) => Math.min(least, length), Number.POSITIVE_INFINITY);
}

import fc from "fast-check";
import { expect, test } from "vitest";
import { CLIENTS } from "../../../../src/clients/registry.js";
import { requiredLiterals } from "../../../../src/core/patterns/literals.js";
import { RegexPrefilter } from "../../../../src/core/patterns/prefilter.js";
import { PATTERNS as SECRET_PATTERNS } from "../../../../src/core/redact/redact.js";
import { RULES } from "../../../../src/diagnose/label/rulebook.js";

const SEED = 20_240_611;

const RULE_PATTERNS = Object.values(RULES)
  .concat(CLIENTS.map(({ errors }) => [...(errors ?? [])]))
  .flatMap((rules) => rules.flatMap(({ patterns }) => patterns));

/** A pattern's source, with a text that is likely to match it. */
type Example = readonly [source: string, text: string];

const word = fc.stringMatching(/^[abksAK_ -]{1,6}$/).map((text): Example => [text, text]);
const special = fc.constantFrom<Example>(
  [".", "é"],
  ["\\.", "."],
  ["\\(", "("],
  ["\\|", "|"],
  ["\\\\", "\\"],
  ["\\/", "/"],
  ["\\n", "\n"],
  ["\\t", "\t"],
  ["\\d", "7"],
  ["\\b", ""],
  ["\\x61", "a"],
  ["\\u0062", "b"],
  ["\\cJ", "\n"],
  ["\\p{Lu}", "Q"],
  ["[)|(abc]", "|"],
  ["[^\\]abc]", "x"],
  ["[[a]bks]", "k"],
  ["É", "é"],
  ["😀", "😀"],
  ["k", "\u212a"],
  ["s", "\u017f"],
);
const quantifier = fc.constantFrom<[string, number]>(
  ["?", 0],
  ["??", 1],
  ["*", 0],
  ["*?", 2],
  ["+", 2],
  ["{0,2}", 0],
  ["{2}", 2],
  ["{1,}", 3],
);

const { example } = fc.letrec<{ example: Example; part: Example }>((tie) => ({
  example: fc
    .array(tie("part"), { minLength: 1, maxLength: 4 })
    .map((parts): Example => [parts.map(([source]) => source).join(""), parts.map(([, text]) => text).join("")]),
  part: fc.oneof(
    { maxDepth: 2 },
    { arbitrary: word, weight: 4 },
    { arbitrary: special, weight: 2 },
    fc
      .tuple(word, quantifier)
      .map(([[text], [sign, times]]): Example => [text + sign, text.slice(0, -1) + text.slice(-1).repeat(times)]),
    fc
      .tuple(tie("example"), quantifier)
      .map(([[source, text], [sign, times]]): Example => [`(?:${source})${sign}`, text.repeat(times)]),
    fc
      .tuple(tie("example"), tie("example"), fc.boolean())
      .map(([left, right, isLeft]): Example => [`(${left[0]}|${right[0]})`, (isLeft ? left : right)[1]]),
    fc.tuple(word, fc.constantFrom("?!", "?<!")).map(([[source], kind]): Example => [`(${kind}${source})`, ""]),
    fc
      .tuple(word, fc.constantFrom("name", "$name", "été"))
      .map(([[text], name]): Example => [`(?<${name}>${text})\\k<${name}>`, text + text]),
  ),
}));

const surroundings = fc.string({ unit: fc.constantFrom("a", "k", " ", "\n", "é", "😀", "\ud800"), maxLength: 4 });

function compiled(source: string, flags: string): RegExp[] {
  try {
    return [new RegExp(source, flags)];
  } catch (error) {
    if (error instanceof SyntaxError) return [];
    throw error;
  }
}

/** Returns how many of the patterns match, so that a test can show that it was not empty. */
function expectNoneHidden(sieve: RegexPrefilter, patterns: readonly RegExp[], text: string): number {
  const candidates = sieve.candidates(text);
  const matching = patterns.filter((pattern) => text.search(pattern) >= 0);
  const holdsLiteral = (pattern: RegExp): boolean =>
    requiredLiterals(pattern).some((literal) => text.toLowerCase().includes(literal));
  expect(matching.filter((pattern) => !candidates.has(pattern) || !holdsLiteral(pattern))).toEqual([]);
  return matching.length;
}

test("no match of a generated pattern is hidden", () => {
  const flags = fc.constantFrom("", "i", "u", "iu", "v", "ms");
  let matches = 0;
  fc.assert(
    fc.property(
      fc.array(fc.tuple(example, flags), { maxLength: 4 }),
      surroundings,
      surroundings,
      (all, before, after) => {
        const patterns = all.flatMap(([[source], flags]) => compiled(source, flags));
        const sieve = new RegexPrefilter(patterns);
        for (const [[, text]] of all) {
          for (const form of [before + text + after, text.toUpperCase(), text])
            matches += expectNoneHidden(sieve, patterns, form);
        }
      },
    ),
    { seed: SEED, numRuns: 1_500 },
  );
  expect(matches).toBeGreaterThan(3_000);
});

/** Texts that are likely to match. The generator knows no assertions or named groups, so those are taken out. */
function textsLike({ source }: RegExp): string[] {
  const groups: { isKept: boolean }[] = [];
  let plain = "";
  for (const [token] of source.matchAll(/\[(?:\\.|[^\]\\])*\]|\\k<\w+>|\\.|\(\?<?[=!]|\(\?<\w+>|[*+?}]\?|./gs)) {
    if (token.startsWith("(")) groups.push({ isKept: !/[=!]$/.test(token) });
    if (groups.every(({ isKept }) => isKept) && !/^(?:\\[bBk\d]|[$^])/.test(token))
      plain += token
        .replace(/^\(\?<\w+>/, "(")
        .replace(/^([*+?}])\?$/, "$1")
        .replace("[^]", ".");
    if (token === ")") groups.pop();
  }
  return fc.sample(fc.stringMatching(new RegExp(`^(?:${plain})$`), { size: "xsmall" }), { seed: SEED, numRuns: 30 });
}

test.each([
  ["secrets", SECRET_PATTERNS],
  ["errors", RULE_PATTERNS],
])("no match of a pattern for %s is hidden", (_, patterns) => {
  const sieve = new RegexPrefilter(patterns);
  const exercised = patterns.filter((pattern) => {
    const texts = textsLike(pattern).flatMap((text) => [text, `é\n${text}\n`, text.toUpperCase()]);
    return texts.filter((text) => expectNoneHidden(sieve, [pattern], text) > 0).length > 0;
  });
  expect(exercised.length).toBeGreaterThan(0.75 * patterns.length);
});

test("every general rule has words to be looked up by, so that none is run on all output", () => {
  const patterns = Object.values(RULES).flatMap((rules) => rules.flatMap(({ patterns }) => patterns));
  expect([...new RegexPrefilter(patterns).candidates("")]).toEqual([]);
});

test("no pattern for secrets is run on an everyday command or its output", () => {
  const text = "cd src && echo done; git log --author me | sort --key 2\n12 passed, 1 failed in src/file_path.py";
  expect([...new RegexPrefilter(SECRET_PATTERNS).candidates(text)]).toEqual([]);
});

test.each([
  [/fatal: (?:bad|no such) x/, ["fatal: "]],
  [/(?:Alpha|beta)\d/, ["alpha", "beta"]],
  [/colou?r/, ["colo"]],
  [/(?!never)\w+/, [""]],
])("%s needs one of %j", (pattern, literals) => {
  expect(requiredLiterals(pattern)).toEqual(literals);
});

/** Tells random characters from a name that is made of words, such as `parseHTTP2Response` or `test_utf8_input`. */

const PIECE = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g;
const UNSPEAKABLE = /^[^aeiouy]*$|[^aeiouy]{5}|q[^ul]|j[^aeious]|[^aeinu]x|[^aeiountz]z|v[^aeiougm]|[^aeiouwtsdk]w/i;
const ONE_SOUND = /[tcsgp]h|ck|ll|ss/g;
const SHORT_WORD = /^(?:[Aa][st]|[Bb]y|[Ii][dfns]|[Nn]o|[Oo][fnr]|[Tt]o|[Uu]p)$/;
/** Of the letters of a random text, about a fifth fall into pieces that pass for words. Of a name's, nearly all. */
const MOST_IN_WORDS = 0.4;
const SCRAP_WEIGHT = 1.8;

export function looksRandom(text: string): boolean {
  // Hashes and numbers say nothing either way: `build-3f786850e387` is a name.
  const pieces = text.replace(/(?<![A-Za-z\d])[\da-f]+(?![A-Za-z\d])|[\da-f]{20,}/gi, "").match(PIECE) ?? [];
  const letters = pieces.filter((piece) => !/\d/.test(piece));
  const inWords = lengthOf(letters.filter(isWord));
  if (lengthOf(letters) < 8 || pieces.length < 4) return false;
  // In a name, words are few and long, and a number seldom has letters on both sides.
  const scraps = letters.filter((piece) => piece.length < 3 && !isWord(piece)).length;
  const innerNumbers = text.match(/[A-Za-z]\d+(?=[A-Za-z])/g)?.length ?? 0;
  return inWords / lengthOf(letters) < MOST_IN_WORDS + (SCRAP_WEIGHT * (scraps + innerNumbers)) / text.length;
}

function isWord(piece: string): boolean {
  return piece.length >= 3 ? !UNSPEAKABLE.test(piece.replace(ONE_SOUND, "t")) : SHORT_WORD.test(piece);
}

function lengthOf(pieces: readonly string[]): number {
  return pieces.reduce((sum, { length }) => sum + length, 0);
}

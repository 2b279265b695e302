/** A line of a file, with its place in the bytes, so that an edit never has to re-encode the rest. */
export interface Line {
  readonly text: string;
  readonly start: number;
  /** Where its line ending starts. */
  readonly end: number;
}

export const NEWLINE = 0x0a;
export const RETURN = 0x0d;
const BYTE_ORDER_MARK = [0xef, 0xbb, 0xbf];

/** Splits a file into lines. As in Markdown, one ends at a line feed, a carriage return, or the two together. */
export function linesOf(bytes: Uint8Array): Line[] {
  const decoder = new TextDecoder();
  const lines: Line[] = [];
  let start = BYTE_ORDER_MARK.every((byte, index) => bytes[index] === byte) ? BYTE_ORDER_MARK.length : 0;
  while (start < bytes.length) {
    let end = start;
    while (end < bytes.length && bytes[end] !== NEWLINE && bytes[end] !== RETURN) end++;
    lines.push({ text: decoder.decode(bytes.subarray(start, end)), start, end });
    start = end + (bytes[end] === RETURN && bytes[end + 1] === NEWLINE ? 2 : 1);
  }
  return lines;
}

/** A file as text, for reading only. It is empty if there is no such file. */
export function decode(bytes: Uint8Array | null): string {
  return new TextDecoder().decode(bytes ?? undefined);
}

/** The file's line ending. A lone carriage return counts only where it has no other, because one may stray into any text. */
export function lineEndingOf(bytes: Uint8Array): string {
  if (!bytes.includes(NEWLINE)) return bytes.includes(RETURN) ? "\r" : "\n";
  return bytes[bytes.indexOf(NEWLINE) - 1] === RETURN ? "\r\n" : "\n";
}

/** The index of every place where `wanted` stands as consecutive whole lines. */
export function findLines(lines: readonly Line[], wanted: readonly string[]): number[] {
  return lines.flatMap((_line, at) => (wanted.every((text, index) => lines[at + index]?.text === text) ? [at] : []));
}

export function spliceBytes(bytes: Uint8Array, start: number, end: number, inserted: Uint8Array): Uint8Array {
  const result = new Uint8Array(bytes.length - (end - start) + inserted.length);
  result.set(bytes.subarray(0, start));
  result.set(inserted, start);
  result.set(bytes.subarray(end), start + inserted.length);
  return result;
}

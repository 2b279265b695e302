/** A line of a file, with its place in the bytes, so that an edit never has to re-encode the rest. */
export interface Line {
  readonly text: string;
  readonly start: number;
  /** Where its line ending starts. */
  readonly end: number;
}

const NEWLINE = 0x0a;
const RETURN = 0x0d;
const BYTE_ORDER_MARK = [0xef, 0xbb, 0xbf];

export function linesOf(bytes: Uint8Array): Line[] {
  const decoder = new TextDecoder();
  const lines: Line[] = [];
  let start = BYTE_ORDER_MARK.every((byte, index) => bytes[index] === byte) ? BYTE_ORDER_MARK.length : 0;
  while (start < bytes.length) {
    const newline = bytes.indexOf(NEWLINE, start);
    const end = newline < 0 ? bytes.length : newline - (bytes[newline - 1] === RETURN ? 1 : 0);
    lines.push({ text: decoder.decode(bytes.subarray(start, end)), start, end });
    start = newline < 0 ? bytes.length : newline + 1;
  }
  return lines;
}

export function lineEndingOf(bytes: Uint8Array): string {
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

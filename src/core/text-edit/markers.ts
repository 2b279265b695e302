import type { Line } from "./lines.js";

/** The comment that opens or closes a note. It counts only on a line of its own, outside code fences and comments. Anywhere else it is the user's text. */
const MARKER = /^<!-- flywheel:(begin|end) (\S+) -->\s*$/;

export interface Markdown {
  /** For each line, whether it lies inside a code fence or a comment. */
  readonly quoted: readonly boolean[];
  /** The index of the line that opens a fence or a comment which is never closed. */
  readonly openFrom: number | null;
}

/** The indexes of a note's two markers. */
export interface Block {
  readonly begin: number;
  readonly end: number | null;
}

export function scanMarkdown(lines: readonly Line[]): Markdown {
  let open: { at: number; closer: RegExp } | null = null;
  const quoted: boolean[] = [];
  for (const [at, { text }] of lines.entries()) {
    quoted.push(open !== null);
    if (open) {
      if (open.closer.test(text)) open = null;
      continue;
    }
    const closer = closerOf(text);
    if (closer) open = { at, closer };
  }
  return { quoted, openFrom: open?.at ?? null };
}

function closerOf(line: string): RegExp | null {
  const [opening, lead = "", fence = ""] = /^( {0,3}(?:[-*+] |\d{1,9}[.)] )?)(`{3,}|~{3,})/.exec(line) ?? [];
  if (opening && !(fence.startsWith("`") && line.includes("`", opening.length)))
    return new RegExp(`^ {0,${lead.trim() ? lead.length + 3 : 3}}${fence[0]}{${fence.length},}\\s*$`);
  return /^ {0,3}<!--/.test(line) && !line.includes("-->") ? /-->/ : null;
}

export function isMarker(line: string): boolean {
  return MARKER.test(line);
}

/** The index of the first line that is this marker and is not quoted, or -1. */
export function findMarker(lines: readonly Line[], marker: string | undefined): number {
  const { quoted } = scanMarkdown(lines);
  return lines.findIndex(({ text }, at) => !quoted[at] && text.trimEnd() === marker);
}

/** Every note of ours in a file. */
export function blocksIn(lines: readonly Line[]): Block[] {
  const { quoted } = scanMarkdown(lines);
  const markers = lines.flatMap(({ text }, at) => {
    const match = quoted[at] ? null : MARKER.exec(text);
    return match ? [{ at, side: match[1], name: match[2] }] : [];
  });
  return markers.flatMap(({ at, side, name }, index) => {
    const next = markers[index + 1];
    return side === "begin" ? [{ begin: at, end: next?.side === "end" && next.name === name ? next.at : null }] : [];
  });
}

/** The indexes of the lines between our markers. Of a note that has lost its end marker, only the first is known. */
export function linesOfNotes(lines: readonly Line[]): Set<number> {
  return new Set(
    blocksIn(lines).flatMap(({ begin, end }) =>
      Array.from({ length: (end ?? begin + 2) - begin - 1 }, (_, index) => begin + 1 + index),
    ),
  );
}

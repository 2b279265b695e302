import type { ByteSource } from "./bytes.js";
import type { Skimmer } from "./skim.js";

/** About sixty times the longest line that a client has been seen to write. */
export const MAX_LINE_BYTES = 64 * 1024 * 1024;
export const NEWLINE = 0x0a;
/** Small enough to stay in the processor's cache between being read and being skimmed. */
const CHUNK_BYTES = 256 * 1024;

/**
 * The next span of a file. `lines` and `unfinished` lie in the window, from `start` to `end`, until the next is
 * asked for. An `unfinished` line has no newline, and the client may still be writing it. An `overlong` one is gone.
 */
export type LineSpan =
  | { readonly kind: "lines" | "unfinished"; readonly start: number; readonly end: number }
  | { readonly kind: "overlong"; readonly bytes: number; readonly isFinished: boolean };

/** Holds no more in memory than one chunk and one line. */
export function* readLines(source: ByteSource, into: Pick<Skimmer, "window" | "widen">): Generator<LineSpan> {
  /** The length of the unfinished line that is kept at the start of the window. */
  let held = 0;
  /** The bytes skipped so far of a line that is over the limit. */
  let dropped = 0;
  while (true) {
    into.widen(held + CHUNK_BYTES);
    const { window } = into;
    const chunk = window.subarray(held, Math.min(held + CHUNK_BYTES, MAX_LINE_BYTES + 1));
    const fresh = chunk.subarray(0, source(chunk));
    if (fresh.length === 0) break;
    const lastNewline = fresh.lastIndexOf(NEWLINE);
    if (lastNewline < 0) {
      held += fresh.length;
      if (dropped > 0 || held > MAX_LINE_BYTES) [dropped, held] = [dropped + held, 0];
      continue;
    }
    const start = dropped > 0 ? fresh.indexOf(NEWLINE) + 1 : 0;
    if (dropped > 0) yield { kind: "overlong", bytes: dropped + start, isFinished: true };
    const end = held + lastNewline + 1;
    yield { kind: "lines", start, end };
    held = window.copy(window, 0, end, held + fresh.length);
    dropped = 0;
  }
  if (dropped > 0) yield { kind: "overlong", bytes: dropped, isFinished: false };
  if (held > 0) yield { kind: "unfinished", start: 0, end: held };
}

import { anchorAt } from "../model/edit.js";
import type { Edit } from "../model/fix.js";

/** Claude Code strips a comment that has a line to itself, so the markers cost it nothing and the advice stays. */
export function noteLines(cluster: string, advice: string): string[] {
  return [`<!-- flywheel:begin ${cluster} -->`, `- ${advice}`, `<!-- flywheel:end ${cluster} -->`];
}

/** Puts the lines at the end of the file, or at its top where the client would never read as far as the end. */
export function placeNote(path: string, content: Uint8Array | null, lines: string[], loadLimit: number | null): Edit {
  const bytes = content ?? new Uint8Array();
  const sizeAfter = bytes.length + new TextEncoder().encode(["", "", ...lines].join("\r\n")).length;
  const isEndRead = (loadLimit === null || sizeAfter <= loadLimit) && !endsInsideBlock(new TextDecoder().decode(bytes));
  return { path, lines, side: isEndRead ? "after" : "before", anchor: anchorAt(bytes, isEndRead ? "bottom" : "top") };
}

/** A comment or a code fence that is never closed would swallow the note. */
function endsInsideBlock(text: string): boolean {
  let closer: RegExp | null = null;
  for (const line of text.split(/\r?\n/)) {
    const fence: string | undefined = /^ {0,3}(`{3,}(?=[^`]*$)|~{3,})/.exec(line)?.[1];
    if (closer) closer = closer.test(line) ? null : closer;
    else if (fence) closer = new RegExp(`^ {0,3}${fence}+\\s*$`);
    else if (/^ {0,3}<!--/.test(line) && !line.includes("-->")) closer = /-->/;
  }
  return closer !== null;
}

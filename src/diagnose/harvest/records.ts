import { type JsonObject, parseObject } from "../../core/model/json.js";

/** How many times over a damaged line may be scanned, which keeps a hostile one from taking quadratic time. */
const MAX_PASSES = 32;

/** The records in a text: none if it is blank, null if it is damaged. */
export function parseRecords(line: string): JsonObject[] | null {
  // This also drops a byte-order mark and a carriage return.
  const text = line.trim();
  if (text === "") return [];
  const record = parseObject(text);
  if (record) return [record];

  // Clients sometimes lose the newline between two records.
  const records: JsonObject[] = [];
  for (let start = 0; start < text.length; ) {
    const end = endOfObject(text, start);
    const next = parseObject(text.slice(start, end));
    if (!next) return null;
    records.push(next);
    start = end;
  }
  return records;
}

/** The whole records in a damaged line, and whether it ends in one. */
export interface Salvage {
  readonly records: readonly JsonObject[];
  readonly endsWhole: boolean;
}

/**
 * A client that dies in mid-record leaves no newline, so the next record is glued to the torn one. Where the tear
 * follows a `:`, `,` or `[`, that record looks like a part of the torn one, and only `isRecord` can tell.
 */
export function salvageRecords(line: string, isRecord: (candidate: JsonObject) => boolean): Salvage {
  const text = line.trim();
  const records: JsonObject[] = [];
  let taken = 0;
  let budget = MAX_PASSES * text.length;
  for (const { index: start } of text.matchAll(/\{ ?"/g)) {
    if (start < taken) continue;
    const end = endOfObject(text, start);
    budget -= end - start;
    if (budget < 0) break;
    const record = /^[,\]}]/.test(text.slice(end, end + 1)) ? null : parseObject(text.slice(start, end));
    const mayBePart = /[:,[] ?$/.test(text.slice(Math.max(start - 2, 0), start));
    if (!record || (mayBePart && !isRecord(record))) continue;
    records.push(record);
    taken = end;
  }
  return { records, endsWhole: taken === text.length };
}

/** Just past the brace that closes the first one from `start`, or else the end of the text. */
function endOfObject(text: string, start: number): number {
  let depth = 0;
  let inString = false;
  for (let index = start; index < text.length; index++) {
    const character = text[index];
    if (inString && character === "\\") index++;
    else if (character === '"') inString = !inString;
    else if (!inString && character === "{") depth++;
    else if (!inString && character === "}" && --depth === 0) return index + 1;
  }
  return text.length;
}

import { appendFileSync, readFileSync } from "node:fs";
import { fallBackOn } from "../../core/model/errors.js";
import { parseObject } from "../../core/model/json.js";

/** The hook's files of JSON lines. Several hooks may append to one at once. */

interface Row {
  readonly format: 1;
  readonly at: number;
  readonly session: string;
}

export function appendLine(path: string, row: Row): void {
  // The first newline keeps a row whole when the one before was cut short.
  appendFileSync(path, `\n${JSON.stringify(row)}\n`, { mode: 0o600 });
}

/** Oldest first. `unreadable` counts the lines that were cut short, or that a later release wrote. */
export function readRows<Kind extends Row>(path: string): { rows: Kind[]; unreadable: number } {
  // Another process may have just finished with it.
  const text = fallBackOn(["ENOENT", "ENOTDIR"], "", () => readFileSync(path, "utf8"));
  const lines = text.split("\n").filter(Boolean);
  const rows = lines.map(parseObject).filter(isRow) as Kind[];
  return { rows: rows.sort((a, b) => a.at - b.at), unreadable: lines.length - rows.length };
}

function isRow(row: Partial<Record<keyof Row, unknown>> | null): boolean {
  return row?.format === 1 && typeof row.session === "string" && typeof row.at === "number";
}

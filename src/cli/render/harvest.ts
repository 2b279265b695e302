import type { HarvestReport, SearchedFolder } from "../../harvest/report.js";
import { count } from "../../model/text.js";
import { notice, oneLine, table } from "../terminal.js";

const LISTED = 5;

/** Says on standard error what was skipped. */
export function noticeSkipped({ problems, problemCount }: HarvestReport): void {
  for (const { path, line, message } of problems.slice(0, LISTED)) {
    notice(line === null ? `Skipped ${path}: it ${message}.` : `Skipped ${path}:${line}: the line ${message}.`);
  }
  if (problemCount > LISTED) notice(`Skipped ${(problemCount - LISTED).toLocaleString("en-US")} more.`);
}

export function renderHarvest({ searched, filesFound, filesRead, bytesRead, unrecognised }: HarvestReport): string[] {
  if (filesFound === 0) return ["No transcripts (*.jsonl) found. Looked in:", ...renderSearched(searched)];
  const read = filesRead === 0 ? "nothing new" : `read ${(bytesRead / 1e6).toFixed(1)} MB from ${filesRead}`;
  const lines = [`Found ${count(filesFound, "file")}; ${read}.`];
  if (unrecognised.length === 0) return lines;
  return [
    ...lines,
    `Not written by Claude Code or Codex, and left out: ${count(unrecognised.length, "file")}, such as`,
    ...unrecognised.slice(0, LISTED).map((path) => `  ${oneLine(path)}`),
  ];
}

export function renderSearched(searched: readonly SearchedFolder[]): string[] {
  return table(
    searched.map(({ path, exists }) => [`  ${oneLine(path)}`, exists ? "no transcripts" : "does not exist"]),
  );
}

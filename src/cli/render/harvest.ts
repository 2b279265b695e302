import { clientNamed } from "../../clients/registry.js";
import { groupBy, sum } from "../../core/model/collections.js";
import { count, grouped } from "../../core/model/text.js";
import type { HarvestReport, SearchedFolder } from "../../diagnose/harvest/report.js";
import { notice, oneLine, table } from "../terminal.js";

const LISTED = 5;

/** Says on standard error what was skipped. */
export function noticeSkipped({ problems, problemCount }: Pick<HarvestReport, "problems" | "problemCount">): void {
  for (const { path, line, message } of problems.slice(0, LISTED)) {
    notice(line === null ? `Skipped ${path}: it ${message}.` : `Skipped ${path}:${line}: the line ${message}.`);
  }
  if (problemCount > LISTED) notice(`Skipped ${grouped(problemCount - LISTED)} more.`);
}

export function noticeUnknownRecords({ unknownRecords }: HarvestReport): void {
  for (const [agent, records] of groupBy(unknownRecords, (each) => each.agent)) {
    const total = count(
      sum(records, (each) => each.count),
      `${clientNamed(agent).displayName} record`,
    );
    const types = records.slice(0, LISTED).map(({ type }) => oneLine(type));
    const named = [...types, ...(records.length > LISTED ? ["…"] : [])].join(", ");
    notice(`Passed over ${total} of a type that is new to Flywheel (${named}). The format may have changed.`);
  }
}

export function renderHarvest({ searched, filesFound, filesRead, bytesRead, unrecognised }: HarvestReport): string[] {
  if (filesFound === 0) return ["No transcripts found. Looked in:", ...renderSearched(searched)];
  const read = filesRead === 0 ? "nothing new" : `read ${(bytesRead / 1e6).toFixed(1)} MB from ${filesRead}`;
  const lines = [`Found ${count(filesFound, "file")}; ${read}.`];
  if (unrecognised.length === 0) return lines;
  return [
    ...lines,
    `In no format that Flywheel reads, and left out: ${count(unrecognised.length, "file")}${unrecognised.length > LISTED ? ", such as" : ""}`,
    ...unrecognised.slice(0, LISTED).map((path) => `  ${oneLine(path)}`),
  ];
}

export function renderSearched(searched: readonly SearchedFolder[]): string[] {
  return table(
    searched.map(({ path, exists }) => [`  ${oneLine(path)}`, exists ? "no transcripts" : "does not exist"]),
  );
}

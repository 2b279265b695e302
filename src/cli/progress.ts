import { grouped } from "../core/model/text.js";
import type { HarvestProgress } from "../diagnose/harvest/report.js";
import { oneLine } from "./terminal.js";

const QUIET_START_MS = 300;
const TERMINAL_INTERVAL_MS = 100;
const LOG_INTERVAL_MS = 2_000;
const CLEAR_LINE = "\r\u001b[2K";

export interface Progress {
  /** A step that may take a while, shown at once on a terminal. */
  step(text: string): void;
  harvest(progress: HarvestProgress): void;
}

/** Shows progress on standard error: one line that a terminal redraws, or a line now and then in a log. */
export async function withProgress<Result>(work: (progress: Progress) => Promise<Result>): Promise<Result> {
  const { stderr } = process;
  let nextAt = performance.now() + (stderr.isTTY ? QUIET_START_MS : LOG_INTERVAL_MS / 2);
  const draw = (text: string, isUrgent: boolean): void => {
    if (performance.now() < nextAt && !(isUrgent && stderr.isTTY)) return;
    nextAt = performance.now() + (stderr.isTTY ? TERMINAL_INTERVAL_MS : LOG_INTERVAL_MS);
    stderr.write(stderr.isTTY ? CLEAR_LINE + oneLine(text).slice(0, (stderr.columns || 80) - 1) : `${oneLine(text)}\n`);
  };
  const megabytes = (bytes: number): string => grouped(Math.round(bytes / 1e6));
  try {
    return await work({
      step: (text) => draw(text, true),
      harvest: ({ bytesRead, bytesToRead }) =>
        draw(`Reading transcripts: ${megabytes(bytesRead)} of ${megabytes(bytesToRead)} MB`, false),
    });
  } finally {
    if (stderr.isTTY) stderr.write(CLEAR_LINE);
  }
}

/** Shows one line while `work` runs. */
export function withStep<Result>(text: string, work: () => Promise<Result>): Promise<Result> {
  return withProgress((progress) => {
    progress.step(text);
    return work();
  });
}

/** What `--in`, `--patch` and `--out` meant in flywheel 0.1, and still do. */

import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { pick } from "../../core/model/collections.js";
import { FlywheelError, messageOf } from "../../core/model/errors.js";
import type { TrialReport } from "../../measure/trial/run.js";
import { readSmallFile } from "../../platform/system/files.js";

const REMEDY = "Give a file that `flywheel propose --out` wrote, or the fix's id.";

/** A home may also be named by its `episodes` sub-folder. */
export function homeNamedBy(folder: string): string {
  return basename(resolve(folder)) === "episodes" ? dirname(resolve(folder)) : folder;
}

/** Only the id is taken from the file. The fix itself, and its criterion, come from the store. */
export function fixIdIn(path: string): string {
  const bytes = readSmallFile(path);
  if (bytes === null) throw new FlywheelError("not_found", `There is no file at ${path}.`, REMEDY);
  const id = parse(bytes, path)?.id;
  if (typeof id !== "string" || id === "") throw new FlywheelError("bad_input", `${path} holds no fix's id.`, REMEDY);
  if (!id.startsWith("sp_")) return id;
  const remedy = "Run `flywheel import`, then `flywheel propose` for its cluster.";
  throw new FlywheelError("bad_input", `${path} is a patch of flywheel 0.1, which has no sealed criterion.`, remedy);
}

function parse(bytes: Uint8Array, path: string): { id?: unknown } | null {
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch (error) {
    throw new FlywheelError("bad_input", `${path} is not JSON: ${messageOf(error)}.`, REMEDY, { cause: error });
  }
}

/** A file in a home's `patches` folder names that home, as it did in flywheel 0.1. */
export function homeBeside(path: string): string | undefined {
  const folder = dirname(resolve(path));
  return basename(folder) === "patches" && existsSync(join(folder, "../flywheel.db")) ? dirname(folder) : undefined;
}

/** What `trial-run --out` saves: the report, with the three fields that flywheel 0.1's file had beside `plan`. */
export function savedTrial(report: TrialReport): object {
  const { plan: _plan, pairs, ...record } = report;
  const score = pick(report, "verdict", "delta", "interval", "powered", "overfit", "simulated");
  return { ...report, results: pairs, score, record };
}

import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { FlywheelError } from "../../core/model/errors.js";
import type { Problem } from "../../diagnose/harvest/report.js";
import { type OldHistory, oldHistoryOf } from "../../report/queries/history.js";
import { OldHome } from "./files.js";

/** Reads a `history.jsonl` of flywheel 0.1, and stores nothing. Null if there is no such file. */
export function readOldHistory(file: string): OldHistory | null {
  const path = resolve(file);
  if (!existsSync(path)) return null;
  if (!statSync(path).isFile())
    throw new FlywheelError("bad_input", `${path} is not a file.`, "Give the `history.jsonl` that flywheel 0.1 wrote.");
  const problems: Problem[] = [];
  const history = oldHistoryOf([...new OldHome(path, (problem) => problems.push(problem)).records(path)]);
  const ofWholeFile = problems.find(({ line }) => line === null);
  if (ofWholeFile) throw new FlywheelError("bad_input", `${path}: ${ofWholeFile.message}.`, "Check the file.");
  return { ...history, unusable: history.unusable + problems.length };
}

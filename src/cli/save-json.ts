import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { FlywheelError, messageOf } from "../model/errors.js";

/** For `--out`. The file is private to the user. */
export function saveJson(path: string, result: object, remedy: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, `${JSON.stringify(result, null, 2)}\n`, { mode: 0o600 });
  } catch (error) {
    throw new FlywheelError("bad_input", `Cannot write ${path}: ${messageOf(error)}.`, remedy, { cause: error });
  }
}

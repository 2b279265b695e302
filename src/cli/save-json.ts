import { FlywheelError } from "../core/model/errors.js";
import { type OutputKind, writeOutput } from "../platform/system/output-file.js";

/** What `--out` saves. Each begins with its id, and a trial's plan with the trial. */
export const SAVED_FIX: OutputKind = { name: "the fix", format: "JSON", opening: /^\{\s+"id": "fx_[\da-f]{12}",/ };
export const SAVED_TRIAL: OutputKind = {
  name: "the trial",
  format: "JSON",
  opening: /^\{\s+(?:"trial": \{\s+)?"id": "tr_[\da-f]{12}",/,
};

/** The file is private to the user. `kept` says where the result is if it cannot be saved. */
export function saveJson(path: string, kind: OutputKind, result: object, kept: string): void {
  try {
    writeOutput(path, kind, `${JSON.stringify(result, null, 2)}\n`, 0o600);
  } catch (error) {
    if (!(error instanceof FlywheelError)) throw error;
    throw new FlywheelError(error.code, error.message, `${error.remedy} ${kept}`, { cause: error });
  }
}

import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { FlywheelError } from "../../core/model/errors.js";
import type { StoredFix } from "../../core/model/fix.js";
import { formOf, readForm } from "../../fix/review/edit.js";
import { withScratchFolder } from "../../platform/system/scratch.js";
import type { Flywheel } from "../../workflows/api/flywheel.js";
import type { ReviewItem } from "../../workflows/api/review.js";
import { canAsk, confirm, notice } from "../terminal.js";

/** Edits a fix in the user's editor. A refused edit reopens the same file, so that nothing is typed twice. */
export function editInEditor(flywheel: Flywheel, { fix, fields }: ReviewItem): Promise<StoredFix> {
  return withScratchFolder(async (folder) => {
    const path = join(folder, `${fix.id}.txt`);
    writeFileSync(path, formOf(fields));
    for (;;) {
      runEditor(path);
      const saved = readFileSync(path, "utf8");
      try {
        return flywheel.review.edit(fix.id, readForm(saved, fields));
      } catch (error) {
        if (!(error instanceof FlywheelError) || !canAsk()) throw error;
        notice(`${error.message}\n${error.remedy}`);
        if (!(await confirm("Go back to your edit?"))) return fix;
      }
    }
  });
}

/** Runs $VISUAL or $EDITOR as a shell command line, as git does. The path is only ever an argument. */
function runEditor(path: string): void {
  const editor = process.env.VISUAL || process.env.EDITOR || (canAsk() ? "vi" : null);
  const remedy = "Set EDITOR to an editor that waits, such as `code --wait`, or use --set. The fix is unchanged.";
  if (editor === null) throw new FlywheelError("bad_input", "There is no terminal, and no editor is set.", remedy);
  // Whatever the editor prints must stay out of a result that is being piped.
  const { status, signal, error } = spawnSync("/bin/sh", ["-c", `${editor} "$1"`, "sh", path], { stdio: [0, 2, 2] });
  if (status === 0) return;
  const ending = error?.message ?? signal ?? `exit code ${status}`;
  throw new FlywheelError("bad_input", `The editor \`${editor}\` ended with ${ending}.`, remedy, { cause: error });
}

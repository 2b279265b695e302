import type { Evidence } from "../../core/model/evidence.js";
import type { WriteResult } from "../../fix/apply/apply.js";
import { replayAfterSetup } from "../../measure/proofs/measure.js";
import type { Context } from "../../platform/context.js";

/** A fix after `apply` or `undo`. */
export interface Written extends WriteResult {
  /** With `setup`: once the user has run it, this replays the witness on the project as it then is. */
  readonly replay?: () => Promise<Evidence>;
}

export function withReplay(context: Context, change: WriteResult): Written {
  return change.setup === undefined ? change : { ...change, replay: () => replayAfterSetup(context, change.fix) };
}

import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Call } from "../../../core/model/call.js";
import { memoisedByIdentity } from "../../../core/model/collections.js";
import type { Rule } from "../../../core/model/rule.js";
import type { RunCall } from "../../../core/model/run.js";
import { Batch } from "../../../diagnose/harvest/batch.js";
import { readTranscript } from "../../../diagnose/harvest/read-file.js";
import { createReadContext, type ReadContext } from "../../../diagnose/harvest/reading.js";
import { encodeRows, type Rows } from "../../../platform/store/tables/rows.js";
import { runCallsOf } from "../calls.js";
import type { DriverContext } from "../driver.js";
import { withRedo } from "./redo.js";

/** Keeps the rows that harvest would hand to the store. */
class RunRows extends Batch {
  override drain(): Rows {
    this.weight = 0;
    return encodeRows({ episodes: [], replies: [], calls: [], observations: [] });
  }

  /** A subagent's calls come between its parent's. */
  get inOrder(): Call[] {
    return [...this.calls.values()].sort((a, b) => a.startedAt - b.startedAt);
  }

  get replyTokens(): Map<string, number> {
    return new Map([...this.replies].map(([id, reply]) => [id, reply.inputTokens + reply.outputTokens]));
  }
}

/** Its skimmer is worth keeping from run to run. */
const contextFor = memoisedByIdentity((userRules: readonly Rule[]) => createReadContext({ userHome: "/", userRules }));

/** The run's new calls, read and labelled as harvest would. Null if no reader knows any of the files. */
export function readRunCalls(
  files: readonly string[],
  { job, workspace, rules }: DriverContext,
  scratch: string,
): RunCall[] | null {
  const context = { ...contextFor(rules), findProject: () => workspace.root };
  const rows = read(files, context);
  if (rows === null) return null;
  const earlier = idsIn(job.task.history, context, scratch);
  const calls = rows.inOrder.filter(({ id }) => !earlier.has(id));
  const kept = runCallsOf(calls, workspace.root, rows.replyTokens);
  // The text of its edits is kept only for a run that can be blamed.
  return job.task.check && job.task.history === undefined ? withRedo(kept, calls, files, workspace) : kept;
}

/** The transcript of a resumed session repeats the calls of its history. */
function idsIn(history: string | undefined, context: ReadContext, scratch: string): Set<string> {
  if (history === undefined) return new Set();
  const path = join(scratch, "history.jsonl");
  writeFileSync(path, history);
  return new Set(read([path], context)?.inOrder.map(({ id }) => id));
}

function read(paths: readonly string[], context: ReadContext): RunRows | null {
  const ownRun = new RunRows();
  const batches = paths.flatMap((path) => {
    const { size, mtimeMs } = statSync(path);
    return [...readTranscript({ path, size, modifiedAt: mtimeMs }, null, { ...context, ownRun })];
  });
  return batches.some(({ cursor }) => cursor?.agent) ? ownRun : null;
}

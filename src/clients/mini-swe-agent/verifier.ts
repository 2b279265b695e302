import { basename, dirname, join } from "node:path";
import { asObject, asString } from "../../core/model/json.js";
import { harborResults } from "../atif/verifier.js";
import type { ResultFile, VerifierFormat } from "../shared/transcripts/format.js";
import { resultIn } from "../shared/transcripts/verifier-result.js";

export const VERIFIER: VerifierFormat = {
  filesBeside: (path) => [...sweBenchReports(path), ...harborResults(path)],
  partsInside: (record) => [record, record.info],
};

/** A run is `<task>.traj.json`, often in `trajs/`, in a folder of the task's name, or both. `logs/` stands beside them. */
function sweBenchReports(path: string): ResultFile[] {
  const task = /^(.+)\.traj\.json/.exec(basename(path))?.[1];
  if (task === undefined) return [];
  const hasOwnFolder = basename(dirname(path)) === task;
  const runs = hasOwnFolder ? dirname(dirname(path)) : dirname(path);
  const root = basename(runs) === "trajs" ? dirname(runs) : runs;
  // The harness files a report under the task's name, and the published results do not.
  const read: ResultFile["read"] = (content) => {
    const report = asObject(content);
    return resultIn(report[task]) ?? ((asString(report.instance_id) ?? task) === task ? resultIn(report) : null);
  };
  const folders = [...(hasOwnFolder ? [dirname(path)] : []), join(root, "logs", task)];
  return folders.map((folder) => ({ path: join(folder, "report.json"), read }));
}

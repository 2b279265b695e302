import { basename, dirname, join } from "node:path";
import { asObject, asObjects } from "../../core/model/json.js";
import type { ResultFile, VerifierFormat } from "../shared/transcripts/format.js";
import { resultIn, resultOfRewards } from "../shared/transcripts/verifier-result.js";

export const VERIFIER: VerifierFormat = {
  filesBeside: harborResults,
  partsInside: (record) => [record, record.extra, asObject(record.final_metrics).extra],
};

/** Harbor keeps a run in `<trial>/agent/`, or in `<trial>/steps/<step>/agent/` with a result for each step. */
export function harborResults(path: string): ResultFile[] {
  const folder = dirname(path);
  if (basename(folder) !== "agent") {
    // In a folder that several runs may share, a result could be about any of them.
    const isAlone = /^trajectory(?:\.cont-\d+)?\.json/.test(basename(path));
    return isAlone ? [{ path: join(folder, "result.json"), read: resultIn }] : [];
  }
  const owner = dirname(folder);
  const steps = dirname(owner);
  const readStep: ResultFile["read"] = (trial) =>
    resultIn(asObjects(asObject(trial).step_results).find(({ step_name }) => step_name === basename(owner)));
  return [
    { path: join(owner, "result.json"), read: resultIn },
    ...(basename(steps) === "steps" ? [{ path: join(dirname(steps), "result.json"), read: readStep }] : []),
    { path: join(owner, "verifier", "reward.json"), read: resultOfRewards },
    { path: join(owner, "verifier", "reward.txt"), read: (reward) => resultOfRewards({ reward }) },
  ];
}

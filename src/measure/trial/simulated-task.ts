import type { Occurrence } from "../../core/model/cluster.js";
import { wordsChangedBy } from "../../core/model/correction.js";
import type { ScriptedStep } from "../../core/model/run.js";
import type { TrialTask } from "../../core/model/trial.js";
import type { CandidateTask } from "./task.js";

/** How often the simulated agent makes the recorded mistake, unless it is warned. */
const CHANCE_OF_SLIP = 0.7;

/** The simulated agent is handed what each command once gave, so it needs no files and runs nothing. */
export function simulatedTask(about: TrialTask, mistake: Occurrence, advice: string | undefined): CandidateTask {
  const script = [stepOf(mistake, advice)];
  return {
    about,
    prepare: async (snapshots) => ({ id: about.id, prompt: about.prompt, workspace: snapshots.addFiles([]), script }),
    didJob: ({ calls }) => calls.at(-1)?.status === "ok",
    // The only failure in its script is the cluster's, though a shortened output may not be recognised again.
    counts: () => true,
  };
}

/** The cue that warns the agent is what the recovery changed or, where that is not known, the advice itself. */
function stepOf(mistake: Occurrence, advice: string | undefined): ScriptedStep {
  const { kind, recovery, recoveredBy, exitCode, output, failure } = mistake;
  const commandOf = ({ tool, input }: Pick<Occurrence, "tool" | "input">): string =>
    kind === "shell" && input !== null ? input : tool;
  const cue = (recovery?.change && wordsChangedBy(recovery.change).join(" ")) || advice;
  return {
    command: commandOf(recoveredBy ?? mistake),
    recorded: { exitCode: 0, output: "" },
    slip: {
      command: commandOf(mistake),
      recorded: { exitCode: exitCode || 1, output: output ?? failure.message },
      chance: CHANCE_OF_SLIP,
      cues: cue ? [cue] : [],
      recovers: true,
    },
  };
}

import type { Criterion, PostConditions, Witness } from "../../core/model/criterion.js";
import type { ReplayRun, Verdict } from "../../core/model/evidence.js";
import { type Replay, type ReplayRequest, type ReplaySettings, replay } from "./replay.js";

export interface Finding {
  readonly verdict: Verdict;
  readonly detail: string;
}

/** One witness on trial. */
export interface Case {
  readonly criterion: Criterion;
  readonly witness: Witness;
  readonly expected: PostConditions;
  readonly runner: Runner;
}

/** Ends a proof from wherever it has got to, because a step of it could not be made. */
export class ProofStopped extends Error {
  constructor(readonly finding: Finding) {
    super(finding.detail);
  }
}

export function couldNotRun(detail: string): ProofStopped {
  return new ProofStopped({ verdict: "could_not_run", detail });
}

export async function findingOf(proof: Promise<Finding>): Promise<Finding> {
  try {
    return await proof;
  } catch (error) {
    if (error instanceof ProofStopped) return error.finding;
    throw error;
  }
}

/** Makes the runs of one measurement, and keeps a record of them. */
export class Runner {
  readonly runs: ReplayRun[] = [];

  constructor(readonly settings: ReplaySettings) {}

  async run(witness: Witness, request: ReplayRequest): Promise<Replay> {
    const result = await this.attempt(witness, request);
    if ("couldNotRun" in result) throw couldNotRun(`The witness could not run: ${result.couldNotRun}.`);
    return result;
  }

  /** For a run whose hitting a limit is itself a result. */
  async attempt(witness: Witness, request: ReplayRequest): ReturnType<typeof replay> {
    const result = await replay(witness, request, this.settings);
    if (result.run) this.runs.push(result.run);
    return result;
  }
}

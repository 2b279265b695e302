import { changesEnvironment } from "../../core/model/change.js";
import type { Witness } from "../../core/model/criterion.js";
import { FlywheelError } from "../../core/model/errors.js";
import { type Evidence, isRedToGreen } from "../../core/model/evidence.js";
import type { Fix } from "../../core/model/fix.js";
import { underCurrentRules } from "../../diagnose/cluster/current-fix.js";
import type { Context } from "../../platform/context.js";
import { replayProof } from "./environment.js";
import { runInspected } from "./inspection.js";
import { recordEvidence } from "./measure.js";
import { describeFailure, type Replay, type Replayer } from "./replay.js";
import { flawInRun } from "./tampering/cure.js";
import type { Conclusion, RunLimits } from "./witnesses.js";

const RUNS = 3;
const AS_IT_IS = { writable: true };

/**
 * Replays the witness on the project as it now is, once the user has run a set-up command. With no run without the fix
 * this proves nothing by itself: green is `confirmed` only for a fix that `measure` had confirmed, and otherwise
 * `already_green`.
 */
export async function replayAfterSetup(context: Context, stored: Fix, limits: RunLimits = {}): Promise<Evidence> {
  const fix = underCurrentRules(context.store, stored);
  if (!changesEnvironment(fix))
    throw new FlywheelError(
      "bad_input",
      `${fix.id} is a ${fix.kind}, and has no set-up command.`,
      "Use `flywheel measure`.",
    );
  const proofs = context.store.fixes.evidence(fix.id).filter(isRedToGreen);
  const wasProven = proofs.at(-1)?.verdict === "confirmed";
  const measurement = await replayProof(context, fix, limits, async ([witness], replayer) => {
    const problem = await findProblem(fix, witness, replayer);
    if (problem !== null) return problem;
    return wasProven
      ? {
          verdict: "confirmed",
          detail: `The witness now passes on your project, ${RUNS} times in a row, as it did in the sandbox.`,
        }
      : {
          verdict: "already_green",
          detail: "The witness now passes on your project. No replay has shown that this fix is the cure.",
        };
  });
  return recordEvidence(context, fix, measurement);
}

async function findProblem({ criterion }: Fix, witness: Witness, replayer: Replayer): Promise<Conclusion | null> {
  const replays: Replay[] = [];
  for (let run = 0; run < RUNS; run++)
    replays.push(await replayer.run(witness, { form: "with", conditions: AS_IT_IS }));
  const [red, ...more] = replays.filter(({ result }) => result !== "green");
  if (red && more.length + 1 < RUNS)
    return { verdict: "flaky", detail: `The witness failed in ${more.length + 1} of ${RUNS} runs on your project.` };
  if (red) return { verdict: "not_fixed", detail: `The witness still fails on your project: ${describeFailure(red)}` };

  const expected = criterion.postConditions?.[witness.call];
  const flaw =
    expected && flawInRun(await runInspected({ criterion, witness, expected, replayer }, "with", AS_IT_IS), expected);
  return flaw
    ? { verdict: "not_fixed", detail: `The witness is green on your project, but is not cured: ${flaw}.` }
    : null;
}

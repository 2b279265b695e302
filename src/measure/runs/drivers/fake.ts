import { NO_TOKENS, type RunCall, type ScriptedStep } from "../../../core/model/run.js";
import { contextOf, type Driver } from "../driver.js";
import { Steps } from "../steps.js";

/** Even an agent that has been told forgets now and then. */
const SLIPS_WHEN_TOLD = 0.1;

/** A simulated agent. It follows the task's script, and slips less often where its context warns it. */
export const fakeDriver: Driver = async (context) => {
  const { task, delivery, after = [] } = context.job;
  const told = `${contextOf(delivery)}\n${task.prompt}`;
  const steps = new Steps(context);
  const [done, mustRecover] = progressIn(task.script ?? [], after);
  for (const [index, step] of (task.script ?? []).slice(done).entries()) {
    const slips = !(mustRecover && index === 0) && context.random() < chanceOfSlip(step, told);
    if (slips && step.slip) {
      const { exitCode } = await steps.take(step.slip);
      // A guard's advice is always followed.
      if (!step.slip.recovers && exitCode !== null) continue;
    }
    await steps.take(step);
  }
  const seen = delivery.watchFor.filter((text) => told.includes(text));
  return { status: "finished", calls: steps.calls, seen, guarded: true, tokens: NO_TOKENS, usd: 0 };
};

function chanceOfSlip({ slip }: ScriptedStep, told: string): number {
  if (!slip) return 0;
  const isWarned = slip.cues.length > 0 && slip.cues.every((cue) => told.toLowerCase().includes(cue.toLowerCase()));
  return slip.chance * (isWarned ? SLIPS_WHEN_TOLD : 1);
}

/** How many steps of the script these calls got through, and whether they end on a slip that is yet to be mended. */
function progressIn(script: readonly ScriptedStep[], calls: readonly RunCall[]): [done: number, mustRecover: boolean] {
  let [done, mustRecover] = [0, false];
  for (const { input } of calls) {
    const slip = script[done]?.slip;
    mustRecover = !mustRecover && slip?.recovers === true && slip.command === input;
    if (!mustRecover) done++;
  }
  return [done, mustRecover];
}

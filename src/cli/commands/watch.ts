import { type Command, Option } from "commander";
import type { Rechecked } from "../../measure/watch/recheck.js";
import type { Flywheel } from "../../workflows/api/flywheel.js";
import { type CommonFlags, FIX_ID, timeoutOption, withCommonFlags, withFlywheel } from "../options.js";
import { withProgress } from "../progress.js";
import { renderPlan, renderPlanSteps } from "../render/fix.js";
import { renderRetirement, renderWatched, renderWatchList } from "../render/watch.js";
import { notice, show } from "../terminal.js";

interface WatchFlags extends CommonFlags {
  readonly recheck?: boolean;
  readonly guard?: boolean;
  readonly timeout?: number;
}

export function addWatchCommands(program: Command): void {
  withCommonFlags(program.command("watch"))
    .description("show recurrence before and after each applied fix, and what to do about it")
    .argument("[fix]", FIX_ID)
    .option("--recheck", "first run the recorded commands in the sandbox, to see if the fix is still needed")
    .addOption(timeoutOption())
    .addOption(new Option("--guard", "queue a guard with this note's rule").conflicts("recheck"))
    .action((id: string | undefined, flags: WatchFlags, command: Command) => {
      if (flags.guard && id === undefined) command.error("error: --guard needs the id of a note");
      return withFlywheel(flags, (flywheel) => watch(flywheel, id, flags));
    });

  withCommonFlags(program.command("retire"))
    .description("take a fix out for good, so that it is not proposed again")
    .argument("<fix>", FIX_ID)
    .option("--reason <text>", "why; a writer is told when it next works on this failure")
    .action((id: string, flags: CommonFlags & { reason?: string }) =>
      withFlywheel(flags, async (flywheel) => {
        const retirement = await flywheel.watch.retire(id, flags);
        show(flags.json, retirement, renderRetirement);
        for (const text of retirement.notices ?? []) notice(text);
      }),
    );
}

async function watch(flywheel: Flywheel, id: string | undefined, flags: WatchFlags): Promise<void> {
  if (flags.guard && id !== undefined) {
    const plan = await flywheel.watch.guard(id);
    return show(flags.json, plan, () => [...renderPlan(plan), ...renderPlanSteps(plan)]);
  }
  if (flags.recheck) {
    const ids = id === undefined ? flywheel.watch.list().map(({ fix }) => fix) : [id];
    for (const { fix, result, detail } of await recheck(flywheel, ids, flags.timeout))
      if (result === "could_not_run" || result === "not_replayable") notice(`${fix} was not re-checked. ${detail}`);
  }
  if (id === undefined) show(flags.json, flywheel.watch.list(), renderWatchList);
  else show(flags.json, flywheel.watch.show(id), renderWatched);
}

function recheck(flywheel: Flywheel, ids: readonly string[], timeoutMs: number | undefined): Promise<Rechecked[]> {
  return withProgress(async (progress) => {
    const results: Rechecked[] = [];
    for (const id of ids) {
      progress.step(`Re-checking ${id}`);
      results.push(await flywheel.watch.recheck(id, { timeoutMs }));
    }
    return results;
  });
}

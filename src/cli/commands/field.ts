import type { Command } from "commander";
import type { FieldOptions, FieldPlan } from "../../measure/field/design.js";
import type { Flywheel } from "../../workflows/api/flywheel.js";
import { type CommonFlags, FIX_ID, parseAmount, parseCount, withCommonFlags, withFlywheel } from "../options.js";
import { noticeUnhooked, renderFieldPlan, renderFieldTrials, renderStarted } from "../render/field.js";
import { canAsk, confirm, print, show } from "../terminal.js";
import { noticeHookFaults } from "./fix.js";

interface StartFlags extends CommonFlags, FieldOptions {
  readonly yes?: boolean;
  readonly dryRun?: boolean;
  readonly seed?: string;
}

const TRIAL_ID = "the trial's id or that of its fix, or the start of either";

export function addFieldCommands(program: Command): void {
  const field = program
    .command("field")
    .description("give a fix to a random half of your own sessions, and see if it helps");

  withCommonFlags(field.command("start"))
    .description("forecast a field trial of a note or a guard, and start it")
    .argument("<fix>", FIX_ID)
    .option("--dry-run", "only give the forecast")
    .option("--yes", "give your approval; it never overrides a block")
    .option(
      "--weeks <weeks>",
      "the time to the deadline (default: three times the forecast, from 4 to 26)",
      parseAmount,
    )
    .option("--fixes-tested <count>", "share the error rate among so many fixes (default: 1)", parseCount)
    .option("--seed <text>", "make the arms repeatable (default: random)")
    .action((fix: string, flags: StartFlags) => withFlywheel(flags, (flywheel) => start(flywheel, fix, flags)));

  withCommonFlags(field.command("status"))
    .description("count the sessions that have ended, and show each trial")
    .argument("[trial]", `${TRIAL_ID} (default: all)`)
    .action((trial: string | undefined, flags: CommonFlags) =>
      withFlywheel(flags, async (flywheel) => {
        await flywheel.field.advance();
        const trials = trial === undefined ? flywheel.field.list() : [flywheel.field.find(trial)];
        show(flags.json, trials, renderFieldTrials);
        // Marks the verdicts as announced, since the list has just shown them all.
        if (trial === undefined) flywheel.field.news();
        const agents = trials.flatMap(({ state, agents }) => (state === "running" ? agents : []));
        if (agents.length > 0)
          noticeUnhooked(
            flywheel.hooks().flatMap(({ agent, enrolling }) => (!enrolling && agents.includes(agent) ? agent : [])),
          );
      }),
    );

  withCommonFlags(field.command("stop"))
    .description("end a trial now, and put back what it took out")
    .argument("[trial]", `${TRIAL_ID} (default: the one that is running)`)
    .action((trial: string | undefined, flags: CommonFlags) =>
      withFlywheel(flags, async (flywheel) => {
        show(flags.json, await flywheel.field.stop(trial), (stopped) => renderFieldTrials([stopped]));
      }),
    );
}

async function start(flywheel: Flywheel, fix: string, flags: StartFlags): Promise<void> {
  const plan = await flywheel.field.plan(fix, flags);
  if (flags.dryRun || !flags.json) show(flags.json, plan, renderFieldPlan);
  if (!flags.dryRun) {
    const approved = flags.yes === true || (!flags.json && (await askForApproval(plan)));
    show(flags.json, await flywheel.field.start(fix, { ...flags, approved }), renderStarted);
  }
  noticeUnhooked(plan.unhooked);
  noticeHookFaults(
    flywheel.hookFaults().filter(({ agent }) => plan.agents.includes(agent) && !plan.unhooked.includes(agent)),
  );
}

async function askForApproval({ approvals }: FieldPlan): Promise<boolean> {
  if (approvals.length === 0 || !canAsk()) return false;
  print([""]);
  return confirm("Start it?");
}

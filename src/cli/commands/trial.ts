import { type Command, Option } from "commander";
import type { TrialOptions } from "../../measure/trial/options.js";
import type { TrialPlan } from "../../measure/trial/plan.js";
import { checkOutput } from "../../platform/system/output-file.js";
import { fixIdIn, homeBeside, savedTrial } from "../../workflows/prototype/flags.js";
import { type CommonFlags, FIX_ID, parseCount, withCommonFlags, withFlywheel } from "../options.js";
import { withProgress } from "../progress.js";
import { renderTrial, renderTrialPlan, renderTrialReport, renderTrialTable } from "../render/trial.js";
import { agentChoiceOf, executorOptionsOf, type RunFlags, withRunFlags } from "../run-flags.js";
import { SAVED_TRIAL, saveJson } from "../save-json.js";
import { canAsk, confirm, show } from "../terminal.js";

interface TrialFlags extends CommonFlags, RunFlags, Omit<TrialOptions, "agent" | "fix"> {
  readonly patch?: string;
  readonly aa?: boolean;
  readonly placebo?: boolean;
  readonly maxTrials?: number;
  readonly dryRun?: boolean;
  readonly yes?: boolean;
  readonly out?: string;
}

export function addTrialCommands(program: Command): void {
  const trialRun = withCommonFlags(program.command("trial-run"))
    .description("run an agent on the same tasks with and without a fix, until it is clear whether the fix helps")
    .argument("[fix]", FIX_ID)
    .option(
      "--cluster <id>",
      "instead of a fix, a cluster's id or signature: its newest fix is tried, or one is derived",
    )
    .option("--patch <file>", "instead of an id, a file that `propose --out` wrote")
    .option("--suite <folder>", "tasks of your own (default: the cluster's episodes)")
    .addOption(new Option("--aa", "give neither arm the fix, to see the noise").conflicts("placebo"))
    .option("--placebo", "in the fix's place, give text of its length that says nothing");
  withRunFlags(trialRun)
    .addOption(new Option("--max-trials <count>").argParser(parseCount).conflicts("maxRuns").hideHelp())
    .option("--repeats <count>", "the most pairs for each task (default: until there is a verdict)", parseCount)
    .option("--all-tasks", "go on past a verdict until every task has been tried")
    .option("--timeout-ms <ms>", "the time limit for each run (default: 600000)", parseCount)
    .option("--max-turns <count>", "the most turns in each run (default: 50)", parseCount)
    .option("--dry-run", "only show the tasks, and the runs and money that a verdict is likely to take")
    .option("--yes", "approve running a real agent, within the limits (default: 100 runs, and $10 at a known price)")
    .option("--out <file>", "also save the result there, as JSON")
    .action((id: string | undefined, flags: TrialFlags, command: Command) => {
      if (id !== undefined && flags.patch !== undefined) command.error("error: give either a fix's id or --patch");
      if ((id ?? flags.patch ?? flags.cluster) === undefined) command.error("error: give a fix's id or --cluster");
      if (flags.patch === undefined) return runTrial(id, flags);
      return runTrial(fixIdIn(flags.patch), { ...flags, in: flags.in ?? homeBeside(flags.patch) });
    });

  withCommonFlags(program.command("trials"))
    .description("list the trials, or show one")
    .argument("[trial]", "the trial's id, or the start of it")
    .action((id: string | undefined, flags: CommonFlags) =>
      withFlywheel(flags, ({ trials }) =>
        id === undefined
          ? show(flags.json, trials.list(), renderTrialTable)
          : show(flags.json, trials.find(id), renderTrial),
      ),
    );
}

function runTrial(fix: string | undefined, flags: TrialFlags): Promise<void> {
  const treatment = flags.aa ? "nothing" : flags.placebo ? "placebo" : "fix";
  const limits = { ...flags, maxRuns: flags.maxRuns ?? flags.maxTrials };
  const options: TrialOptions = { ...limits, fix, treatment, agent: agentChoiceOf(flags) };
  const save = (result: object): void => {
    if (flags.out !== undefined)
      saveJson(flags.out, SAVED_TRIAL, result, "Nothing is lost: the same command gives the result again.");
  };
  return withFlywheel(flags, async ({ trials }) => {
    if (flags.out !== undefined) checkOutput(flags.out, SAVED_TRIAL);
    if (flags.dryRun) {
      const plan = await trials.plan(options);
      show(flags.json, plan, renderTrialPlan);
      return save(plan);
    }
    const approved = (plan: TrialPlan): boolean | Promise<boolean> => {
      process.stderr.write(`${renderTrialPlan(plan).join("\n")}\n\n`);
      return flags.yes === true || (canAsk() && confirm("Run it?"));
    };
    const report = await withProgress((progress) =>
      trials.run({ ...options, ...executorOptionsOf(limits, progress), approved }),
    );
    show(flags.json, report, renderTrialReport);
    save(savedTrial(report));
  });
}

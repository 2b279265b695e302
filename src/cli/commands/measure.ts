import { type Command, InvalidArgumentError, Option } from "commander";
import type { CalibrateOptions } from "../../measure/proofs/calibrate.js";
import { fixIdIn, homeBeside } from "../../workflows/prototype/flags.js";
import { type CommonFlags, FIX_ID, parseCount, timeoutOption, withCommonFlags, withFlywheel } from "../options.js";
import { withStep } from "../progress.js";
import { renderCalibration } from "../render/calibration.js";
import { renderEvidence } from "../render/evidence.js";
import { renderBlock, renderPlanSteps } from "../render/fix.js";
import { notice, show } from "../terminal.js";

interface LimitFlags extends CommonFlags {
  readonly maxMemory?: number;
  readonly maxProcesses?: number;
}

interface MeasureFlags extends LimitFlags {
  readonly patch?: string;
  readonly timeout?: number;
  readonly allowNetwork?: boolean;
  readonly keep?: boolean;
}

export function addMeasureCommands(program: Command): void {
  withLimitFlags(program.command("measure"))
    .description("test a fix: replay its witness or its advice in the sandbox, or backtest a guard")
    .argument("[fix]", FIX_ID)
    .option("--patch <file>", "instead of an id, a file that `propose --out` wrote")
    .option("--allow-network", "approve the network for the fix's set-up command; the witness never gets it")
    .addOption(timeoutOption())
    // Flywheel 0.1 changed the user's file to measure a fix. Here the fix is always made, and only in the sandbox.
    .addOption(new Option("--apply").hideHelp())
    .addOption(new Option("--keep").hideHelp())
    .addOption(new Option("--runner <name>").choices(["node"]).hideHelp())
    .action((id: string | undefined, flags: MeasureFlags, command: Command) => {
      if ((id === undefined) === (flags.patch === undefined)) command.error("error: give either a fix's id or --patch");
      if (flags.patch === undefined) return measure(id as string, flags);
      return measure(fixIdIn(flags.patch), { ...flags, in: flags.in ?? homeBeside(flags.patch) });
    });

  withLimitFlags(program.command("calibrate"))
    .description("run witnesses over and over in the sandbox, to see which always end in the same way")
    .addOption(
      new Option("--cluster <id>", "this cluster's witnesses (default: one of each avoidable failure)").conflicts(
        "witnesses",
      ),
    )
    .option("--witnesses <path>", "a JSON file of {cmd, cwd}, or a folder of them")
    .option("--repeats <n>", "runs of each witness, at least 2 (default: 20)", parseRepeats)
    .option("--timeout-ms <ms>", "the time limit for each run (default: 5000)", parseCount)
    .option("--max-witnesses <n>", "the most witnesses to run (default: 20)", parseCount)
    .option("--max-total-ms <ms>", "start no run after this long (default: 60000)", parseCount)
    .option("--include-timeouts", "count a run that meets the time limit as exit code 124, and go on")
    .action((flags: LimitFlags & CalibrateOptions) =>
      withFlywheel(flags, async (flywheel) => {
        const calibration = await withStep("Running the witnesses", () =>
          flywheel.calibrate({ ...flags, maxMemoryMiB: flags.maxMemory }),
        );
        show(flags.json, calibration, renderCalibration);
      }),
    );
}

function withLimitFlags(command: Command): Command {
  return withCommonFlags(command)
    .option("--max-memory <MiB>", "the memory limit for each replayed command (default: 4096)", parseCount)
    .option("--max-processes <n>", "the most processes that it may run at once (default: 512)", parseCount);
}

function measure(id: string, flags: MeasureFlags): Promise<void> {
  const { timeout: timeoutMs, maxMemory: maxMemoryMiB, maxProcesses, allowNetwork } = flags;
  return withFlywheel(flags, async (flywheel) => {
    const evidence = await withStep(`Measuring ${id}`, () =>
      flywheel.measure(id, { timeoutMs, maxMemoryMiB, maxProcesses, allowNetwork }),
    );
    const plan = flywheel.plan(id);
    show(flags.json, { fix: plan.fix.id, evidence }, () => [
      ...evidence.flatMap(renderEvidence),
      ...renderBlock(plan),
      ...renderPlanSteps(plan),
    ]);
    if (flags.keep)
      notice(`Measuring never changes your files. To keep the fix, run \`flywheel apply ${plan.fix.id}\`.`);
  });
}

function parseRepeats(text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 2) return Number(text);
  throw new InvalidArgumentError("Give a whole number, at least 2.");
}

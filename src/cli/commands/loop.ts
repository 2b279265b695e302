import { type Command, Option } from "commander";
import type { LoopOptions } from "../../workflows/loop/loop.js";
import {
  type FilterFlags,
  kindOption,
  parseCount,
  parseSeconds,
  timeoutOption,
  withFilterFlags,
  withFlywheel,
  withWriterFlags,
} from "../options.js";
import { withProgress } from "../progress.js";
import { noticeVerdict } from "../render/field.js";
import { noticeSkipped, noticeUnknownRecords } from "../render/harvest.js";
import { renderLoop, renderLoopSteps } from "../render/loop.js";
import { renderNoSessions } from "../render/summary.js";
import { notice, show } from "../terminal.js";
import { noticeHookFaults } from "./fix.js";

export function addLoopCommand(program: Command): void {
  const command = withFilterFlags(program.command("loop"))
    .description("harvest, then propose, gate and test a fix for each recurring failure")
    .addOption(
      new Option("--mode <mode>", "review queues every fix; auto can land some")
        .choices(["auto", "review"])
        .default("auto"),
    )
    .option("--human-review", "the same as --mode review")
    .option("--apply", "in auto mode, land what the gate allows and the evidence confirms")
    .option("--dry-run", "only say what would be proposed: call no model, replay nothing and write nothing")
    .addOption(kindOption("propose only this kind (default: a note, or a guard where a note cannot be tested)"))
    .option("--target <file>", "the file for notes (default: the one that the client loads)")
    .option(
      "--max <count>",
      "stop after so many fixes, and send no more briefs than that (default: 5 briefs)",
      parseCount,
    )
    .addOption(timeoutOption());
  withWriterFlags(command)
    .option("--llm-timeout <seconds>", "the time limit for each of the writer's replies (default: 180)", parseSeconds)
    .action((flags: FilterFlags & LoopOptions & { timeout?: number; llmTimeout?: number; humanReview?: boolean }) =>
      withFlywheel(flags, async (flywheel) => {
        const mode = flags.humanReview ? "review" : flags.mode;
        const report = await withProgress((progress) =>
          flywheel.loop({
            ...flags,
            mode,
            timeoutMs: flags.timeout,
            writerTimeoutMs: flags.llmTimeout,
            onProgress: progress.harvest,
            onCluster: ({ title }) => progress.step(`Working on: ${title}`),
          }),
        );
        noticeSkipped(report.harvest);
        noticeUnknownRecords(report.harvest);
        if (!flags.dryRun) for (const trial of flywheel.field.news()) noticeVerdict(trial);
        if (flags.apply && mode === "review") notice("--apply has no effect with --mode review.");
        show(flags.json, report, () => {
          if (report.sessions > 0) return [...renderLoop(report), ...renderLoopSteps(report)];
          const isFiltered = flags.project ?? flags.agent ?? flags.since;
          return isFiltered ? ["No session matches the filter."] : renderNoSessions(report.harvest.searched);
        });
        noticeHookFaults(report.hookFaults);
        if (report.steps.some(({ result }) => result === "error")) process.exitCode = 1;
      }),
    );
}

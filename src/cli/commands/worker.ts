import { type Command, Option } from "commander";
import { count } from "../../core/model/text.js";
import type { WorkerEvent } from "../../measure/runs/worker/events.js";
import type { WorkerOptions } from "../../measure/runs/worker/worker.js";
import { type CommonFlags, collect, parseCount, parseSeconds, withCommonFlags, withFlywheel } from "../options.js";
import { untilStopped } from "../stop-signal.js";
import { notice, oneLine, show } from "../terminal.js";

type WorkerFlags = CommonFlags & Omit<WorkerOptions, "signal"> & { readonly lostAfter?: number };

export function addWorkerCommand(program: Command): void {
  const queue = new Option("--queue <redis-url>", "the queue to take jobs from").env("FLYWHEEL_QUEUE");
  withCommonFlags(program.command("worker"))
    .description("run agents for trials and learning runs that were started with --queue")
    .addOption(queue.makeOptionMandatory())
    .option("--concurrency <count>", "agent runs at once (default: one for each core, up to 4)", parseCount)
    .addOption(new Option("--sandbox <sandbox>", "where commands run (default: local)").choices(["local", "daytona"]))
    .option(
      "--allow <url-or-agent>",
      "let jobs use FLYWHEEL_TRIAL_KEY at this URL, or that agent's vendor; repeatable",
      collect,
    )
    .option("--lend <folder>", "let tasks read these installed packages; repeatable", collect)
    .option("--lost-after <seconds>", "silence after which its jobs go to another worker (default: 30)", parseSeconds)
    .action((flags: WorkerFlags) =>
      withFlywheel(flags, async (flywheel) => {
        const report = await flywheel.fleet.work({
          ...flags,
          lostAfterMs: flags.lostAfter,
          signal: untilStopped(),
          onEvent: (event) => notice(flags.json ? JSON.stringify(event) : describeWorkerEvent(event)),
        });
        show(flags.json, report, ({ worker, runs }) => [`${worker} has stopped, after ${count(runs, "run")}.`]);
      }),
    );
}

function describeWorkerEvent(event: WorkerEvent): string {
  switch (event.event) {
    case "ready":
      return `${event.worker} is taking up to ${count(event.concurrency, "job")} at once from ${event.queue}. Ctrl-C stops it.`;
    case "started":
      return `${event.run}  started: ${event.agent} on ${oneLine(event.task)}`;
    case "ended":
      return `${event.run}  ${event.status.replace("_", " ")} after ${event.seconds.toFixed(1)} s`;
    case "problem":
      return oneLine(event.message);
  }
}

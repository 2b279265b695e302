import { type Command, InvalidArgumentError } from "commander";
import type { SearchOptions } from "../../measure/blame/blame.js";
import type { RunFilter } from "../../measure/blame/episodes.js";
import { type CommonFlags, parseCount, withCommonFlags, withFlywheel } from "../options.js";
import { withProgress } from "../progress.js";
import { renderBlame, renderRun, renderRuns } from "../render/runs.js";
import { executorOptionsOf, type RunFlags, withBackendFlags, withBudgetFlags } from "../run-flags.js";
import { show } from "../terminal.js";

const RUN_ID = "the run's id, or the start of it";
const SHOWN = 20;

export function addRunsCommands(program: Command): void {
  withCommonFlags(program.command("runs"))
    .description("list the agent runs of trials and of learning, or show one")
    .argument("[episode]", RUN_ID)
    .option("--experiment <id>", "only those of this trial or learning experiment")
    .option("--task <id>", "only those of this task")
    .option("--failed", "only those that failed their check")
    .option("--continuations", "also those that `blame` made")
    .option("--limit <count>", `only the newest (default: ${SHOWN}, or all with --json)`, parseCount)
    .action((episode: string | undefined, flags: CommonFlags & RunFilter) =>
      withFlywheel(flags, ({ runs }) =>
        episode === undefined
          ? show(flags.json, runs.list(flags), (listed) => renderRuns(listed, flags.limit ?? SHOWN))
          : show(flags.json, runs.show(episode), renderRun),
      ),
    );

  const blame = withCommonFlags(program.command("blame"))
    .description("find the step that sank a failed run, by letting its agent go on from earlier states")
    .argument("<episode>", RUN_ID)
    .option("--confidence <share>", "stop when one step is this probable (default: 0.9)", parseConfidence)
    .option("--max-rollouts <count>", "give up after this many continuations (default: 60)", parseCount);
  withBackendFlags(withBudgetFlags(blame)).action((episode: string, flags: CommonFlags & RunFlags & SearchOptions) =>
    withFlywheel(flags, async ({ runs }) => {
      const { confidence, maxRollouts } = flags;
      const report = await withProgress((progress) =>
        runs.blame(episode, { confidence, maxRollouts, ...executorOptionsOf(flags, progress) }),
      );
      show(flags.json, report, renderBlame);
    }),
  );
}

function parseConfidence(text: string): number {
  if (Number(text) > 0.5 && Number(text) < 1) return Number(text);
  throw new InvalidArgumentError("Give a number above 0.5 and below 1.");
}

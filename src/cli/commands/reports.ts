import { type Command, InvalidArgumentError, Option } from "commander";
import { count } from "../../core/model/text.js";
import type { LongTailSettings } from "../../report/queries/longtail.js";
import type { TrendOptions } from "../../workflows/api/flywheel.js";
import {
  type CommonFlags,
  type FilterFlags,
  parseCount,
  withCommonFlags,
  withFilterFlags,
  withFlywheel,
} from "../options.js";
import { renderIgnoring } from "../render/cluster.js";
import { renderDeclined } from "../render/declined.js";
import { renderLongTail } from "../render/longtail.js";
import { renderStatus } from "../render/status.js";
import { BREAKDOWNS, renderTrend, type TrendView } from "../render/trend.js";
import { notice, show } from "../terminal.js";

/** The commands that look over what is stored. None of them reads a transcript. */
export function addReportCommands(program: Command): void {
  withFilterFlags(program.command("trend"))
    .description("show avoidable failures per hundred calls over time, by cluster, project, client and model")
    .addOption(
      new Option("--period <period>", "(default: day, or week for more than six weeks of calls)").choices([
        "day",
        "week",
      ]),
    )
    .option("--last <count>", "how many periods, up to the newest call (default: 42 days or 26 weeks)", parseCount)
    .addOption(new Option("--by <what>", "list only this breakdown, at more length").choices(Object.keys(BREAKDOWNS)))
    .option("--top <count>", "how many lines for each breakdown (default: 5, or 25 with --by)", parseCount)
    .option("--history <file>", "also show the totals in this history.jsonl of flywheel 0.1")
    .action((flags: FilterFlags & TrendOptions & TrendView) =>
      withFlywheel(flags, async (flywheel) => {
        const trend = await flywheel.trend(flags);
        if (flags.history !== undefined && !trend.history) notice(`There is no history at ${flags.history}.`);
        if (trend.history?.unusable) notice(`Skipped ${count(trend.history.unusable, "unusable row")} of history.`);
        show(flags.json, trend, () => renderTrend(trend, flags));
      }),
    );

  withFilterFlags(program.command("status"))
    .description("say where the loop stands, and what waits for you")
    .action((flags: FilterFlags) =>
      withFlywheel(flags, (flywheel) => show(flags.json, flywheel.status(flags), renderStatus)),
    );

  withFilterFlags(program.command("longtail"))
    .description("group rare failures loosely, for reading only")
    .option("--min-size <calls>", "clusters with fewer calls than this are rare (default: 3)", parseCount)
    .option("--jaccard <share>", "the share of their words that titles must have in common (default: 0.5)", parseShare)
    .option("--top <count>", "only so many groups (default: 15, or all with --json)", parseCount)
    .action((flags: FilterFlags & LongTailSettings) =>
      withFlywheel(flags, (flywheel) =>
        show(flags.json, flywheel.longtail({ top: flags.json ? undefined : 15, ...flags }), renderLongTail),
      ),
    );

  withFilterFlags(program.command("declined"))
    .description("group the calls that you keep declining, with your reasons, for reading only")
    .option("--min-size <calls>", "only groups with at least so many calls (default: 2)", parseCount)
    .option("--top <count>", "only the first so many", parseCount)
    .action((flags: FilterFlags & { minSize?: number; top?: number }) =>
      withFlywheel(flags, (flywheel) => show(flags.json, flywheel.declined(flags).slice(0, flags.top), renderDeclined)),
    );

  for (const [name, description] of [
    ["ignore", "keep a cluster out of the summary, the trend and the loop"],
    ["unignore", "stop ignoring a cluster"],
  ] as const) {
    withCommonFlags(program.command(name))
      .description(description)
      .argument("<cluster>", "its id, the start of it, or its signature")
      .action((cluster: string, flags: CommonFlags) =>
        withFlywheel(flags, (flywheel) => show(flags.json, flywheel[name](cluster), renderIgnoring)),
      );
  }
}

function parseShare(text: string): number {
  if (Number(text) > 0 && Number(text) <= 1) return Number(text);
  throw new InvalidArgumentError("Give a number above 0 and up to 1.");
}

import { once } from "node:events";
import { Argument, type Command, Option } from "commander";
import { quote } from "shell-quote";
import type { ClusterState } from "../../core/model/cluster.js";
import { FlywheelError } from "../../core/model/errors.js";
import { isPlainWord } from "../../core/model/text.js";
import { OBSERVATION_TYPES, type ObservationType } from "../../diagnose/detectors/registry.js";
import type { HarvestReport } from "../../diagnose/harvest/report.js";
import { holdsOldHome } from "../../platform/home/layout.js";
import type { Flywheel } from "../../workflows/api/flywheel.js";
import {
  type CommonFlags,
  type FilterFlags,
  parseCount,
  withCommonFlags,
  withFilterFlags,
  withFlywheel,
} from "../options.js";
import { withProgress } from "../progress.js";
import { renderCluster } from "../render/cluster.js";
import { noticeVerdict } from "../render/field.js";
import { renderPlan, renderPlanSteps } from "../render/fix.js";
import { noticeSkipped, noticeUnknownRecords, renderHarvest } from "../render/harvest.js";
import { renderClusterTable, renderNoSessions, renderSummary, renderSummarySteps } from "../render/summary.js";
import { nextSteps, notice, oneLine, show } from "../terminal.js";
import { noticeMissingHooks } from "./fix.js";

/** With those of flywheel 0.1 that no longer change anything. */
interface HarvestFlags extends CommonFlags {
  readonly out?: string;
  readonly limit?: number;
  readonly quiet?: boolean;
  readonly excludeSidechains?: boolean;
  readonly maxGroupRecords?: string;
}

const STATES: readonly ClusterState[] = ["new", "recurring", "fixed", "regressed", "ignored"];

/** The commands that read transcripts and say what went wrong. */
export function addDiagnoseCommands(program: Command): void {
  withFilterFlags(program)
    .option("--top <count>", "how many clusters to show (default: 10)", parseCount)
    .action((flags: FilterFlags & { top?: number }) => withFlywheel(flags, (flywheel) => summarise(flywheel, flags)));

  withCommonFlags(program.command("harvest"))
    .description("read new transcripts into the store")
    .argument("[paths...]", "transcripts, or folders to search at any depth (default: every client's own folders)")
    .option("--out <folder>", "the same as --in")
    .option("--limit <files>", "read only so many of the files that have changed", parseCount)
    .option("--quiet", "print only problems")
    .addOption(new Option("--include-sidechains").hideHelp())
    .addOption(new Option("--exclude-sidechains").hideHelp())
    .addOption(new Option("--max-group-records <count>").hideHelp())
    .action((paths: string[], flags: HarvestFlags) =>
      withFlywheel({ in: flags.out ?? flags.in }, async (flywheel) => {
        if (flags.excludeSidechains || flags.maxGroupRecords)
          notice("Every episode is now stored whole, and subagents count towards their parent's session.");
        const report = await harvest(flywheel, paths, flags);
        if (flags.quiet && !flags.json) return;
        show(flags.json, report, () => [
          ...renderHarvest(report),
          ...nextSteps(report.filesFound > 0 && ["", "see what keeps going wrong"]),
        ]);
      }),
    );

  withFilterFlags(program.command("clusters"))
    .description("list every cluster of failures, or of another type of observation, ranked")
    .addOption(new Option("--type <type>", "what was observed").choices(OBSERVATION_TYPES).default("failure"))
    .option("--top <count>", "only the first so many", parseCount)
    .option("--min-size <calls>", "only clusters with at least so many calls", parseCount)
    .addOption(new Option("--state <state>", "only clusters in this state").choices(STATES))
    .action((flags: FilterFlags & { type: ObservationType; top?: number; minSize?: number; state?: ClusterState }) =>
      withFlywheel(flags, (flywheel) => {
        const all = flywheel.clusters(flags);
        const clusters = all.filter(
          ({ calls, state }) => calls >= (flags.minSize ?? 1) && state === (flags.state ?? state),
        );
        show(flags.json, clusters.slice(0, flags.top), (shown) =>
          renderClusterTable(shown, flags.type, all.length > 0),
        );
      }),
    );

  withFilterFlags(program.command("show"))
    .description("show a cluster's evidence, or a fix with its diff and the gate's decision")
    .argument("<id>", "a cluster (cl_…) or a fix (fx_…); the start of the id will do")
    .action((id: string, flags: FilterFlags) =>
      withFlywheel(flags, (flywheel) => {
        if (id.startsWith("fx_"))
          show(flags.json, flywheel.plan(id), (plan) => [...renderPlan(plan), ...renderPlanSteps(plan)]);
        else show(flags.json, flywheel.cluster(id, flags), renderCluster);
      }),
    );

  withFilterFlags(program.command("export"))
    .description("print every call, episode or imported record as JSON Lines")
    .addArgument(new Argument("<what>").choices(["calls", "episodes", "imported"]))
    .action((what: "calls" | "episodes" | "imported", flags: FilterFlags) =>
      withFlywheel(flags, async (flywheel) => {
        if (what === "imported" && (flags.project ?? flags.agent ?? flags.since) !== undefined)
          throw new FlywheelError("bad_input", "Imported records cannot be filtered.", "Leave the filter out.");
        for (const record of flywheel[what](flags)) {
          if (!process.stdout.write(`${JSON.stringify(record)}\n`)) await once(process.stdout, "drain");
        }
      }),
    );
}

async function harvest(
  flywheel: Flywheel,
  paths: string[],
  { limit, quiet }: HarvestFlags = {},
): Promise<HarvestReport> {
  const report = await withProgress((progress) =>
    flywheel.harvest({ paths, limit, ...(quiet ? {} : { onProgress: progress.harvest }) }),
  );
  noticeSkipped(report);
  noticeUnknownRecords(report);
  for (const trial of flywheel.field.news()) noticeVerdict(trial);
  return report;
}

async function summarise(flywheel: Flywheel, flags: FilterFlags & { top?: number }): Promise<void> {
  const report = await harvest(flywheel, []);
  const filters = Object.entries({ project: flags.project, agent: flags.agent, since: flags.since?.toISOString() });
  const words = filters.flatMap(([name, value]) => (value === undefined ? [] : [`--${name}`, value]));
  const filterFlags = oneLine(words.map((word) => (isPlainWord(word) ? word : quote([word]))).join(" "));
  show(flags.json, { ...flywheel.summary(flags), harvest: report }, (summary) => {
    if (summary.agents.length > 0)
      return [...renderSummary(summary), ...renderSummarySteps(summary, filterFlags && ` ${filterFlags}`)];
    const hasOthers = filterFlags !== "" && flywheel.summary().agents.length > 0;
    return hasOthers
      ? [`No session matches ${filterFlags}.`]
      : renderNoSessions(report.searched, holdsOldHome(flywheel.home));
  });
  const applied = flywheel.fixes().filter(({ state }) => state === "applied");
  noticeMissingHooks(flywheel, applied);
}

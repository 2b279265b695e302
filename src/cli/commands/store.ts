import type { Command } from "commander";
import { FlywheelError } from "../../core/model/errors.js";
import { count, listed } from "../../core/model/text.js";
import type { Flywheel } from "../../workflows/api/flywheel.js";
import type { ForgetOptions, ForgetReport } from "../../workflows/forget/forget.js";
import { homeNamedBy } from "../../workflows/prototype/flags.js";
import type { ImportReport } from "../../workflows/prototype/import.js";
import { type CommonFlags, withCommonFlags, withFlywheel } from "../options.js";
import { withStep } from "../progress.js";
import { andMore } from "../render/figures.js";
import { noticeSkipped } from "../render/harvest.js";
import { canAsk, confirm, nextSteps, oneLine, print, show } from "../terminal.js";

type ForgetFlags = CommonFlags & ForgetOptions & { readonly yes?: boolean };

const LISTED_PROJECTS = 10;

/** The commands that put old records into the store, and take some out. */
export function addStoreCommands(program: Command): void {
  withCommonFlags(program.command("import"))
    .description("take in what flywheel 0.1 stored, leaving its files as they are")
    .argument("[folder]", "its home (default: the Flywheel home in use)")
    .action((folder: string | undefined, flags: CommonFlags) =>
      withFlywheel(flags, async (flywheel) => {
        const report = await withStep("Importing", () => flywheel.import(folder && homeNamedBy(folder)));
        noticeSkipped(report);
        show(flags.json, report, renderImport);
      }),
    );

  withCommonFlags(program.command("forget"))
    .description("remove a project or a session from the store for good, and keep it out")
    .option("--project <path-or-name>", "this project, and any in folders under it")
    .option("--session <id>", "this session, with its subagents; the start of the id will do")
    .option("--dry-run", "only say what would go")
    .option("--yes", "do not ask first")
    .action((flags: ForgetFlags) =>
      withFlywheel(flags, async (flywheel) => {
        if (flags.dryRun || flags.yes || (await askToForget(flywheel, flags)))
          show(flags.json, await flywheel.forget(flags), renderForgotten);
        else print(["Nothing was forgotten."]);
      }),
    );
}

async function askToForget(flywheel: Flywheel, flags: ForgetFlags): Promise<boolean> {
  const preview = await flywheel.forget({ ...flags, dryRun: true });
  if (flags.json || !canAsk()) {
    const message = `Forgetting ${preview.name} (${describeContents(preview)}) cannot be undone.`;
    throw new FlywheelError("needs_approval", message, "Add --yes to go ahead.");
  }
  print([...renderForgotten(preview), ""]);
  return confirm("This cannot be undone. Forget it?");
}

function describeContents({ sessions, episodes, calls, fixes }: ForgetReport): string {
  const made = fixes.length > 0 ? [count(fixes.length, "fix", "fixes")] : [];
  return listed([count(sessions, "session"), count(episodes, "episode"), count(calls, "call"), ...made]);
}

function renderForgotten(report: ForgetReport): string[] {
  const { dryRun, name, projects, appliedFixes } = report;
  const others = projects.some((project) => project !== name) ? projects : [];
  return [
    `${dryRun ? "Would forget" : "Forgot"} ${oneLine(name)}: ${describeContents(report)}${others.length > 0 ? ", from" : "."}`,
    ...others.slice(0, LISTED_PROJECTS).map((project) => `  ${oneLine(project)}`),
    ...andMore("  ", others.length - LISTED_PROJECTS),
    `Later harvests ${dryRun ? "would" : "will"} leave it out. The clients' own transcripts are not touched.`,
    ...report.damagedStores.map(
      (folder) =>
        `The damaged store in ${oneLine(folder)} ${dryRun ? "would go" : "went"} too, since it may hold the same text.`,
    ),
    ...appliedFixes.map((id) => `${id} is in force and was made from it, so it stays. Undo it, then forget again.`),
  ];
}

function renderImport({ from, episodes, goldLabels, records }: ImportReport): string[] {
  const kept = Object.entries(records).flatMap(([kind, amount]) => (amount > 0 ? count(amount, `${kind} record`) : []));
  return [
    `Imported ${count(episodes, "episode")} and ${count(goldLabels, "gold label")} from ${oneLine(from)}.`,
    ...(kept.length > 0 ? [`Kept ${listed(kept)}.`] : []),
    ...(records.queue > 0
      ? ["Queued patches are kept to read, not to apply: fixes are derived and proven afresh."]
      : []),
    ...nextSteps(["", "see what keeps going wrong"], kept.length > 0 && ["export imported", "print the records"]),
  ];
}

import { existsSync, readFileSync } from "node:fs";
import { Command } from "commander";
import { FlywheelError } from "../core/model/errors.js";
import { holdsOldHome } from "../platform/home/layout.js";
import { packagePath } from "../platform/system/package.js";
import type { Flywheel } from "../workflows/api/flywheel.js";
import { homeNamedBy } from "../workflows/prototype/flags.js";
import { addAtlasCommands, addPlaygroundCommands } from "./commands/atlas.js";
import { addDemoCommand } from "./commands/demo.js";
import { addDiagnoseCommands } from "./commands/diagnose.js";
import { addDoctorCommands } from "./commands/doctor.js";
import { addFieldCommands } from "./commands/field.js";
import { addFixCommands } from "./commands/fix.js";
import { addHookCommands } from "./commands/hook.js";
import { addLabelCommands } from "./commands/labels.js";
import { addLearnCommands } from "./commands/learn.js";
import { addLedgerCommands } from "./commands/ledger.js";
import { addLoopCommand } from "./commands/loop.js";
import { addMcpCommands } from "./commands/mcp.js";
import { addMeasureCommands } from "./commands/measure.js";
import { addProposeCommand } from "./commands/propose.js";
import { addReportCommands } from "./commands/reports.js";
import { addReviewCommand } from "./commands/review.js";
import { addRulesCommands } from "./commands/rules.js";
import { addRunsCommands } from "./commands/runs.js";
import { addScheduleCommands } from "./commands/schedule.js";
import { addStoreCommands } from "./commands/store.js";
import { addTrialCommands } from "./commands/trial.js";
import { addWatchCommands } from "./commands/watch.js";
import { addWorkerCommand } from "./commands/worker.js";
import { withFlywheel } from "./options.js";
import { notice, show } from "./terminal.js";

/** The commands, under the headings of `--help`. */
const GROUPS: Record<string, readonly ((program: Command) => void)[]> = {
  "Find what keeps going wrong:": [addDiagnoseCommands, addReportCommands, addLabelCommands, addRulesCommands],
  "Fix it:": [addLoopCommand, addProposeCommand, addFixCommands, addReviewCommand, addLedgerCommands],
  "Prove the fix:": [addMeasureCommands, addWatchCommands, addTrialCommands, addFieldCommands],
  "Learn from graded tasks:": [addLearnCommands, addRunsCommands, addWorkerCommand],
  "See it in a browser:": [addAtlasCommands, addPlaygroundCommands],
  "Set up and maintain:": [
    addHookCommands,
    addMcpCommands,
    addScheduleCommands,
    addDoctorCommands,
    addStoreCommands,
    addDemoCommand,
  ],
};

/** In flywheel 0.1 these read the episode files. Here they read the store, which those files reach only by `import`. */
const READ_OLD_EPISODES = ["clusters", "longtail", "report", "trend", "status", "propose", "trial-run", "gold"];

export function buildProgram(): Command {
  const { name, version } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
  const program = new Command("flywheel")
    .description(
      "Finds what your coding agent keeps wasting time on, fixes it, and proves the fix.\nWith no command, reads new transcripts and shows the costliest avoidable failures.",
    )
    .version(version)
    .enablePositionalOptions()
    .passThroughOptions()
    .showHelpAfterError("Add --help to see the usage.")
    .exitOverride();
  for (const [heading, adders] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const add of adders) add(program);
  }
  program
    .command("version")
    .description("print the name and version")
    .option("--json", "print the result as JSON")
    .action((flags: { json?: boolean }) => show(flags.json, { name, version }, () => [`${name} ${version}`]));

  program.helpCommand(true);

  return program.allowExcessArguments().hook("preAction", async (_program, action) => {
    if (action === program && program.args.length > 0) program.error(`error: unknown command '${program.args[0]}'`);
    // A flag means the same before the command's name as after it.
    for (const [key, value] of Object.entries(program.opts())) {
      const isTaken = action.options.some((option) => option.attributeName() === key);
      if (!isTaken) action.error(`error: '${action.name()}' does not take the option '--${key}'`);
      action.setOptionValue(key, action.getOptionValue(key) ?? value);
    }
    const { in: folder } = action.opts();
    const fillsTheStore = action === program || ["harvest", "import", "loop"].includes(action.name());
    if (folder && !fillsTheStore && !existsSync(homeNamedBy(folder))) {
      throw new FlywheelError(
        "not_found",
        `There is no Flywheel home at ${folder}.`,
        "Check the path, or harvest into it first.",
      );
    }
    if (READ_OLD_EPISODES.includes(action.name())) await withFlywheel(action.opts(), offerImport);
  });
}

function offerImport(flywheel: Flywheel): void {
  if (!holdsOldHome(flywheel.home) || flywheel.summary().agents.length > 0) return;
  notice(`${flywheel.home} holds what flywheel 0.1 stored. Take it in with \`flywheel import\`.`);
}

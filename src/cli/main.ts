import { existsSync, readFileSync } from "node:fs";
import { Command, CommanderError } from "commander";
import { FlywheelError, messageOf, systemCodeOf } from "../model/errors.js";
import { packagePath } from "../system/package.js";
import { addAdminCommands } from "./commands/admin.js";
import { addAtlasCommands } from "./commands/atlas.js";
import { addDemoCommand } from "./commands/demo.js";
import { addDiagnoseCommands } from "./commands/diagnose.js";
import { addDoctorCommands } from "./commands/doctor.js";
import { addFieldCommands } from "./commands/field.js";
import { addFixCommands } from "./commands/fix.js";
import { addFleetCommands } from "./commands/fleet.js";
import { addGoldCommands } from "./commands/gold.js";
import { addLearnCommands } from "./commands/learn.js";
import { addLedgerCommands } from "./commands/ledger.js";
import { addLoopCommand } from "./commands/loop.js";
import { addMcpCommands } from "./commands/mcp.js";
import { addMeasureCommands } from "./commands/measure.js";
import { addPlaygroundCommands } from "./commands/playground.js";
import { addProposeCommand } from "./commands/propose.js";
import { addQueueCommands } from "./commands/queue.js";
import { addReviewCommands } from "./commands/review.js";
import { addRulesCommands } from "./commands/rules.js";
import { addRunsCommands } from "./commands/runs.js";
import { addScheduleCommands } from "./commands/schedule.js";
import { addStoreCommands } from "./commands/store.js";
import { addTrialCommands } from "./commands/trial.js";
import { addWatchCommands } from "./commands/watch.js";
import { homeNamedBy } from "./options.js";
import { notice, print, show } from "./terminal.js";

const COULD_NOT = 1;
const WRONG_USAGE = 2;

function buildProgram(): Command {
  const { name, version } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
  const program = new Command("flywheel")
    .description(
      "Finds what your coding agent keeps wasting time on, fixes it, and proves the fix.\nWith no command, reads new transcripts and shows the top friction.",
    )
    .version(version)
    .helpCommand(true)
    .enablePositionalOptions()
    .showHelpAfterError("Add --help to see the usage.")
    .exitOverride();
  addDiagnoseCommands(program);
  addReviewCommands(program);
  addGoldCommands(program);
  addProposeCommand(program);
  addMeasureCommands(program);
  addFixCommands(program);
  addQueueCommands(program);
  addLedgerCommands(program);
  addLoopCommand(program);
  addTrialCommands(program);
  addFieldCommands(program);
  addWatchCommands(program);
  addRulesCommands(program);
  addLearnCommands(program);
  addRunsCommands(program);
  addFleetCommands(program);
  addAtlasCommands(program);
  addPlaygroundCommands(program);
  addMcpCommands(program);
  addScheduleCommands(program);
  addDoctorCommands(program);
  addStoreCommands(program);
  addAdminCommands(program);
  addDemoCommand(program);
  program
    .command("version")
    .description("print the name and version")
    .option("--json", "print the result as JSON")
    .action((flags: { json?: boolean }) => show(flags.json, { name, version }, () => [`${name} ${version}`]));

  return program.allowExcessArguments().hook("preAction", (_program, action) => {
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
  });
}

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : WRONG_USAGE;
  const isOurs = error instanceof FlywheelError;
  const code = isOurs ? error.code : (systemCodeOf(error) ?? "internal");
  const remedy = isOurs ? error.remedy : remedyFor(code, error);
  notice(`flywheel: ${messageOf(error)}\n${remedy}`);
  if (process.argv.includes("--json")) print([JSON.stringify({ error: { code, message: messageOf(error), remedy } })]);
  return COULD_NOT;
}

function remedyFor(code: string, error: unknown): string {
  if (code === "SQLITE_BUSY") return "Another Flywheel is holding the store. Try again when it has finished.";
  if (code === "SQLITE_FULL" || code === "ENOSPC")
    return "The disk is full. Free some space and run this again: what was stored before is whole.";
  if (code !== "internal") return "Check that the disk is not full and that the files are yours, then try again.";
  return `This is a bug in Flywheel.\n${error instanceof Error ? error.stack : ""}`;
}

// A reader such as `head` may stop listening, which is no failure of ours.
process.stdout.on("error", (error) => process.exit(systemCodeOf(error) === "EPIPE" ? 0 : report(error)));

buildProgram()
  .parseAsync()
  .catch((error: unknown) => {
    process.exitCode = report(error);
  });

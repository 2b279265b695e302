import type { Command } from "commander";
import { FlywheelError } from "../../core/model/errors.js";
import type { Flywheel } from "../../workflows/api/flywheel.js";
import { type CommonFlags, withCommonFlags, withFlywheel } from "../options.js";
import { withStep } from "../progress.js";
import { renderCheckup, renderRepair } from "../render/doctor.js";
import { canAsk, confirm, oneLine, print, show } from "../terminal.js";

type DoctorFlags = CommonFlags & { readonly repair?: boolean; readonly yes?: boolean };

export function addDoctorCommands(program: Command): void {
  withCommonFlags(program.command("doctor"))
    .description("check the clients, sandbox, hooks, writer, settings, store and schedule; it changes nothing")
    .option("--repair", "first rebuild a damaged or lost store from its remains, its copies and the transcripts")
    .option("--yes", "do not ask before a repair")
    .action((flags: DoctorFlags) =>
      withFlywheel(flags, (flywheel) => (flags.repair ? repair(flywheel, flags) : check(flywheel, flags))),
    );
}

async function check({ doctor }: Flywheel, flags: DoctorFlags): Promise<void> {
  const checkup = await doctor.check();
  show(flags.json, checkup, renderCheckup);
  if (!checkup.ok) process.exitCode = 1;
}

async function repair(flywheel: Flywheel, flags: DoctorFlags): Promise<void> {
  if (!flags.yes && !(await askToRepair(flywheel, flags))) return print(["Nothing was changed."]);
  const repair = await withStep("Repairing the store", () => flywheel.doctor.repair());
  const checkup = await flywheel.doctor.check();
  show(flags.json, { ...checkup, repair }, () => [...renderRepair(repair), "", ...renderCheckup(checkup)]);
  // A hook or a writer that is broken does not mean that the repair has failed.
  if (checkup.checks.some(({ part, status }) => status === "failed" && (part === "store" || part === "ledger")))
    process.exitCode = 1;
}

async function askToRepair({ doctor }: Flywheel, flags: DoctorFlags): Promise<boolean> {
  const damage = await doctor.damage();
  if (damage === null) return true;
  const plan = `${damage} A repair builds a new one, and keeps what is left of the old file.`;
  if (flags.json || !canAsk()) throw new FlywheelError("needs_approval", plan, "Add --yes to go ahead.");
  print([oneLine(plan)]);
  return confirm("Repair it?");
}

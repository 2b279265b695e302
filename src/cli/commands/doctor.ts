import type { Command } from "commander";
import { type CommonFlags, withCommonFlags, withFlywheel } from "../options.js";
import { renderCheckup } from "../render/doctor.js";
import { show } from "../terminal.js";

export function addDoctorCommands(program: Command): void {
  withCommonFlags(program.command("doctor"))
    .description("check the clients, sandbox, hooks, writer, settings, store and schedule; it changes nothing")
    .action((flags: CommonFlags) =>
      withFlywheel(flags, async (flywheel) => {
        const checkup = await flywheel.doctor.check();
        show(flags.json, checkup, renderCheckup);
        if (!checkup.ok) process.exitCode = 1;
      }),
    );
}

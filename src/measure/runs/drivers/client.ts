import { FlywheelError } from "../../../core/model/errors.js";
import type { DriverName } from "../../../core/model/run.js";
import { commandLauncher } from "../clients/command.js";
import { clientLauncher } from "../clients/known.js";
import { runAgent } from "../clients/session.js";
import { clientOfDriver, type Driver } from "../driver.js";

/** Whether it takes a task with a `history`, which must be in its own client's format. */
export function canResume(driver: DriverName): boolean {
  return clientOfDriver(driver)?.history !== undefined;
}

/** Runs a real agent: a client's CLI, or the user's own command. */
export const clientDriver: Driver = async (context) => {
  const { agent, task } = context.job;
  if (task.history !== undefined && !canResume(agent.driver)) {
    const message = `The ${agent.driver} driver cannot resume a recorded session.`;
    throw new FlywheelError("bad_input", message, "Use the client that recorded it.");
  }
  const client = clientOfDriver(agent.driver);
  return runAgent(client ? clientLauncher(client, context) : commandLauncher(context), context);
};

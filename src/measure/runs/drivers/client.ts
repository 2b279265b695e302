import { FlywheelError } from "../../../core/model/errors.js";
import type { DriverName } from "../../../core/model/run.js";
import { commandLauncher } from "../clients/command.js";
import { clientLauncher, KNOWN_CLIENTS } from "../clients/known.js";
import { runAgent } from "../clients/session.js";
import type { Driver } from "../driver.js";

/** Whether it takes a task with a `history`, which must be in its own client's format. */
export function canResume(driver: DriverName): boolean {
  return driver in KNOWN_CLIENTS;
}

/** Runs a real agent: Claude Code, Codex, Gemini CLI or the user's own command. */
export const clientDriver: Driver = async (context) => {
  const { agent, task } = context.job;
  if (task.history !== undefined && !canResume(agent.driver)) {
    const message = `The ${agent.driver} driver cannot resume a recorded session.`;
    throw new FlywheelError("bad_input", message, "Use the client that recorded it.");
  }
  const client = KNOWN_CLIENTS[agent.driver];
  return runAgent(client ? clientLauncher(client, context) : commandLauncher(context), context);
};

import { existsSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { FlywheelError } from "../../../core/model/errors.js";
import { isWithin } from "../../../core/model/paths.js";
import { type AgentChoice, isSimulated, type Task } from "../../../core/model/run.js";
import { DRIVER_NAMES } from "../driver.js";

/** Where a worker's owner lets jobs send the key, and which folders they may read. Whoever can write to the queue chooses the rest. */
export class WorkerPolicy {
  readonly #allowed: ReadonlySet<string>;
  readonly #lent: readonly string[];

  constructor(allow: readonly string[], lend: readonly string[]) {
    this.#allowed = new Set(allow.map(checkedDestination));
    this.#lent = lend.map(checkedFolder);
  }

  /** The agent decides where the worker's key goes: to `baseUrl`, or else to its vendor. */
  requireAllowed(agent: AgentChoice): void {
    const destination = agent.baseUrl === undefined ? agent.driver : normalised(agent.baseUrl);
    if (isSimulated(agent) || this.#allowed.has(destination)) return;
    const named = agent.baseUrl === undefined ? `the ${agent.driver} agent's own service` : destination;
    throw new FlywheelError(
      "blocked",
      `The job would send the worker's key to ${named}, which its owner has not allowed.`,
      `If that is meant, start the worker with \`--allow ${destination}\`.`,
    );
  }

  /** Why the task cannot have its dependencies here, if it cannot. They are paths of the machine that planned it. */
  objectionTo({ root, dependencies = [] }: Task): FlywheelError | null {
    const isLent = (path: string): boolean =>
      existsSync(path) && this.#lent.some((folder) => isWithin(folder, realpathSync(path)));
    const missing = dependencies.map((name) => join(root ?? "/", name)).find((path) => !root || !isLent(path));
    if (missing === undefined) return null;
    return new FlywheelError(
      "unavailable",
      `The task needs the packages in ${missing}, which do not travel with a job.`,
      `Install them at that path on the worker's machine, and start it with \`--lend ${missing}\`.`,
    );
  }
}

function checkedDestination(destination: string): string {
  if (DRIVER_NAMES.some((name) => name === destination)) return destination;
  if (/^https?:\/\//i.test(destination) && URL.canParse(destination)) return normalised(destination);
  const remedy = `Give a model's URL, as for --agent-url, or one of ${DRIVER_NAMES.join(", ")}.`;
  throw new FlywheelError("bad_input", `Cannot allow ${destination}.`, remedy);
}

function normalised(address: string): string {
  return new URL(address).href.replace(/\/+$/, "");
}

function checkedFolder(folder: string): string {
  if (existsSync(folder)) return realpathSync(folder);
  throw new FlywheelError("not_found", `There is no folder ${resolve(folder)} to lend.`, "Install the packages first.");
}

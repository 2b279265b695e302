import { type Command, InvalidArgumentError, Option } from "commander";
import { FlywheelError } from "../core/model/errors.js";
import type { AgentChoice, BudgetLimit, DriverName, Price } from "../core/model/run.js";
import { count } from "../core/model/text.js";
import type { Spending } from "../measure/runs/budget.js";
import { DRIVER_NAMES } from "../measure/runs/driver.js";
import type { ExecutorOptions } from "../measure/runs/executor.js";
import type { BackendOptions } from "../measure/runs/open-backend.js";
import { parseAmount, parseCount } from "./options.js";
import type { Progress } from "./progress.js";
import { untilStopped } from "./stop-signal.js";
import { notice } from "./terminal.js";

export interface RunFlags extends BackendOptions {
  readonly agent?: DriverName;
  readonly agentCommand?: string;
  readonly agentModel?: string;
  readonly agentUrl?: string;
  readonly price?: Price;
  readonly budgetUsd?: number;
  readonly maxRuns?: number;
  readonly maxMinutes?: number;
}

/** The flags of every command that runs an agent. */
export function withRunFlags(command: Command): Command {
  command
    .addOption(new Option("--agent <driver>", "the agent to run (default: fake, a simulation)").choices(DRIVER_NAMES))
    .option("--agent-command <command>", "a shell command to run as the agent")
    .option("--agent-model <name>", "the agent's model")
    .option("--agent-url <url>", "the address of the agent's model, if it is not the vendor's")
    .option("--price <in,out[,cached]>", "dollars for a million tokens, or 0 for a model of your own", parsePrice);
  return withBackendFlags(withBudgetFlags(command));
}

export function withBudgetFlags(command: Command): Command {
  return command
    .option("--budget-usd <dollars>", "stop at this cost", parseAmount)
    .option("--max-runs <count>", "stop after this many agent runs", parseCount)
    .option("--max-minutes <minutes>", "stop after this long", parseAmount);
}

export function withBackendFlags(command: Command): Command {
  return command
    .option("--concurrency <count>", "agent runs at once (default: one for each core, up to 4)", parseCount)
    .option("--queue <redis-url>", "hand the runs to `flywheel worker` processes")
    .addOption(new Option("--sandbox <sandbox>", "where commands run (default: local)").choices(["local", "daytona"]));
}

export function agentChoiceOf({ agent, agentCommand, agentModel, agentUrl, price }: RunFlags): AgentChoice {
  const driver = agent ?? (agentCommand === undefined ? "fake" : "command");
  if ((driver === "command") !== (agentCommand !== undefined)) {
    const remedy = "Give --agent-command alone, or another --agent without it.";
    throw new FlywheelError("bad_input", "--agent-command goes with --agent command, and only with it.", remedy);
  }
  return { driver, model: agentModel, baseUrl: agentUrl, command: agentCommand, price };
}

/** The first Ctrl-C stops the runs and lets the command report what it has. The second ends it at once. */
export function executorOptionsOf(flags: RunFlags, progress?: Progress): ExecutorOptions {
  const { concurrency, queue, sandbox, budgetUsd, maxRuns, maxMinutes } = flags;
  const signal = untilStopped();
  signal.addEventListener("abort", () => notice("\nStopping. The runs that finished are kept."));
  return {
    concurrency,
    queue,
    sandbox,
    budgetUsd,
    maxRuns,
    maxTimeMs: maxMinutes && maxMinutes * 60_000,
    signal,
    onRun: (spent) => progress?.step(describeSpending(spent)),
  };
}

/** "24 runs, $0.81; 6 more from before". */
export function describeSpending({ runs, reused, crashed, usd }: Spending): string {
  const parts = [
    count(runs, "run"),
    ...(crashed > 0 ? [`${crashed} crashed`] : []),
    ...(usd > 0 ? [`$${usd.toFixed(2)}`] : []),
  ];
  return `${parts.join(", ")}${reused > 0 ? `; ${reused} more from before` : ""}`;
}

export function describeLimit(limit: BudgetLimit): string {
  const causes = {
    runs: "at the limit on runs",
    time: "at the time limit",
    dollars: "at the budget",
    interrupt: "on Ctrl-C",
  };
  return `Stopped ${causes[limit]}. The same command goes on from here, and pays for nothing twice.`;
}

function parsePrice(text: string): Price {
  if (text === "0") return { input: 0, cached: 0, output: 0 };
  if (!/^\d*\.?\d+(?:,\d*\.?\d+){1,2}$/.test(text))
    throw new InvalidArgumentError("Give 0, or figures such as 3,15 or 3,15,0.3.");
  const [input = 0, output = 0, cached = input] = text.split(",").map(Number);
  return { input, cached, output };
}

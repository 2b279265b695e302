import { type Command, InvalidArgumentError, Option } from "commander";
import type { Client } from "../clients/client.js";
import { CLIENTS, clientNamed } from "../clients/registry.js";
import type { Filter } from "../core/model/cluster.js";
import { FlywheelError } from "../core/model/errors.js";
import { FIX_KINDS } from "../fix/kinds/list.js";
import { WRITER_NAMES } from "../fix/writers/writer.js";
import { Flywheel } from "../workflows/api/flywheel.js";
import { homeNamedBy } from "../workflows/prototype/flags.js";

export interface CommonFlags {
  readonly json?: boolean;
  readonly in?: string;
}

export type FilterFlags = CommonFlags & Filter;

export const FIX_ID = "the fix's id, or the start of it";

const UNIT_MS = { h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const MAX_TIMEOUT_SECONDS = 86_400;

export function withCommonFlags(command: Command): Command {
  return command
    .option("--json", "print the result as JSON")
    .option("--in <folder>", "the Flywheel home to use (default: FLYWHEEL_HOME, else ~/.flywheel)");
}

export function withFilterFlags(command: Command): Command {
  return withCommonFlags(command)
    .option("--project <path-or-name>", "only this project")
    .addOption(agentOption("only this client"))
    .option("--since <when>", "only from this date (2026-03-01), or this far back (36h, 7d, 2w)", parseSince);
}

export function agentOption(description: string, clients: readonly Client[] = CLIENTS): Option {
  return new Option("--agent <client>", `${description}: ${clients.map(({ name }) => name).join(", ")}`).argParser(
    (name) => {
      try {
        return clientNamed(name).name;
      } catch (error) {
        throw error instanceof FlywheelError ? new InvalidArgumentError(error.remedy) : error;
      }
    },
  );
}

/** The `--kind` option. It accepts `weights`, so that the library can say why there is no such fix. */
export function kindOption(description: string): Option {
  return new Option("--kind <kind>", `${description}: ${FIX_KINDS.join(", ")}`).argParser((kind) => {
    if (kind === "weights" || FIX_KINDS.some((each) => each === kind)) return kind;
    throw new InvalidArgumentError(`Allowed choices are ${FIX_KINDS.join(", ")}.`);
  });
}

export function withWriterFlags(command: Command): Command {
  const llm = new Option(
    "--llm <writer>",
    "who writes a fix that no transcript holds (default: nobody, unless configured)",
  );
  return command
    .addOption(llm.choices([...WRITER_NAMES, "none"]).conflicts("llmCommand"))
    .option("--llm-command <command>", "a shell command that reads the brief and prints the reply")
    .option("--model <name>", "the writer's model")
    .option("--base-url <url>", "the address of an anthropic or openai endpoint");
}

/** The `--timeout` option, parsed into milliseconds. */
export function timeoutOption(): Option {
  const description = "the time limit for each replayed command (default: 120)";
  return new Option("--timeout <seconds>", description).argParser(parseSeconds);
}

/** Parses seconds into milliseconds. */
export function parseSeconds(text: string): number {
  if (Number(text) > 0 && Number(text) <= MAX_TIMEOUT_SECONDS) return Number(text) * 1000;
  throw new InvalidArgumentError(`Give a number of seconds, above 0 and up to ${MAX_TIMEOUT_SECONDS}.`);
}

export function parseCount(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number above 0.");
}

export function parseAmount(text: string): number {
  if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError("Give a number above 0.");
}

/** Gathers the values of an option that may be repeated. */
export function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

function parseSince(text: string): Date {
  const [, amount, unit] = /^(\d{1,5})([hdw])$/.exec(text) ?? [];
  if (unit) return new Date(Date.now() - Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS]);
  // `Date` would take 02/03 for either month, and 30 February for March.
  const day = /^\d{4}-\d\d-\d\d(?=T|$)/.exec(text)?.[0];
  if (day && new Date(day).toJSON()?.startsWith(day) && !Number.isNaN(Date.parse(text))) return new Date(text);
  throw new InvalidArgumentError("Give a date such as 2026-03-01, or a span such as 36h, 7d or 2w.");
}

/** Opens the home that the flags name for the length of one command. */
export async function withFlywheel(
  flags: CommonFlags,
  work: (flywheel: Flywheel) => Promise<void> | void,
): Promise<void> {
  const flywheel = new Flywheel({ home: flags.in && homeNamedBy(flags.in) });
  try {
    await work(flywheel);
  } finally {
    flywheel.close();
  }
}

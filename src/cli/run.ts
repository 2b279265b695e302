import { CommanderError } from "commander";
import { FlywheelError, messageOf, systemCodeOf } from "../core/model/errors.js";
import { WARNING_NAME } from "../platform/system/warn.js";
import { buildProgram } from "./program.js";
import { notice, print } from "./terminal.js";

const COULD_NOT = 1;
const WRONG_USAGE = 2;

/** Runs one command line, and leaves its status in `process.exitCode`. */
export async function runCli(args: readonly string[]): Promise<void> {
  try {
    await buildProgram().parseAsync(args, { from: "user" });
  } catch (error) {
    process.exitCode = reportError(error, args);
  }
}

/** Node's own form has the process id and a hint on tracing. */
export function printWarning({ name, message }: Error): void {
  notice(`${name === WARNING_NAME ? "flywheel" : name}: ${message}`);
}

/** Prints the error with its remedy, and returns the exit status. */
export function reportError(error: unknown, args: readonly string[]): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : WRONG_USAGE;
  const isOurs = error instanceof FlywheelError;
  const code = isOurs ? error.code : (systemCodeOf(error) ?? "internal");
  const remedy = isOurs ? error.remedy : remedyFor(code, error);
  notice(`flywheel: ${messageOf(error)}\n${remedy}`);
  if (args.includes("--json")) print([JSON.stringify({ error: { code, message: messageOf(error), remedy } })]);
  return COULD_NOT;
}

function remedyFor(code: string, error: unknown): string {
  if (code === "SQLITE_BUSY") return "Another Flywheel is holding the store. Try again when it has finished.";
  if (code === "SQLITE_FULL" || code === "ENOSPC")
    return "The disk is full. Free some space and run this again: what was stored before is whole.";
  if (code.startsWith("SQLITE_")) return "Run `flywheel doctor`, which checks the store.";
  if (code !== "internal") return "Check that the disk is not full and that the files are yours, then try again.";
  return `This is a bug in Flywheel.\n${error instanceof Error ? error.stack : ""}`;
}

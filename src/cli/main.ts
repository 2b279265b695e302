import { CommanderError } from "commander";
import { FlywheelError, messageOf, systemCodeOf } from "../core/model/errors.js";
import { WARNING_NAME } from "../platform/system/warn.js";
import { buildProgram } from "./program.js";
import { notice, print } from "./terminal.js";

const COULD_NOT = 1;
const WRONG_USAGE = 2;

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
  if (code.startsWith("SQLITE_")) return "Run `flywheel doctor`, which checks the store.";
  if (code !== "internal") return "Check that the disk is not full and that the files are yours, then try again.";
  return `This is a bug in Flywheel.\n${error instanceof Error ? error.stack : ""}`;
}

// A reader such as `head` may stop listening, which is no failure of ours.
process.stdout.on("error", (error) => process.exit(systemCodeOf(error) === "EPIPE" ? 0 : report(error)));

// Node would print ours with its process id and a hint on tracing.
process
  .removeAllListeners("warning")
  .on("warning", ({ name, message }) => notice(`${name === WARNING_NAME ? "flywheel" : name}: ${message}`));

buildProgram()
  .parseAsync()
  .catch((error: unknown) => {
    process.exitCode = report(error);
  });

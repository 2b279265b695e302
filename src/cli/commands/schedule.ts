import type { Command } from "commander";

export function addScheduleCommands(program: Command): void {
  void program;
}

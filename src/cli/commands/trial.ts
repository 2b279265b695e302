import type { Command } from "commander";

export function addTrialCommands(program: Command): void {
  void program;
}

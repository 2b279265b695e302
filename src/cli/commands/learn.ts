import type { Command } from "commander";

export function addLearnCommands(program: Command): void {
  void program;
}

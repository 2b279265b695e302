import type { Command } from "commander";

export function addRulesCommands(program: Command): void {
  void program;
}

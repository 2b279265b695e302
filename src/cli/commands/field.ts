import type { Command } from "commander";

export function addFieldCommands(program: Command): void {
  void program;
}

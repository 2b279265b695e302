import type { Command } from "commander";

export function addPlaygroundCommands(program: Command): void {
  void program;
}

import type { Command } from "commander";

export function addFleetCommands(program: Command): void {
  void program;
}

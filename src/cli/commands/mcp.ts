import { resolve } from "node:path";
import type { Command } from "commander";
import { type CommonFlags, withCommonFlags, withFlywheel } from "../options.js";
import { notice } from "../terminal.js";

export function addMcpCommands(program: Command): void {
  withCommonFlags(program.command("mcp"))
    .description("serve what worked before to an agent, read-only, over MCP on standard input and output")
    .option("--project <folder>", "the project to answer about (default: the one that it is started in)")
    .action((flags: CommonFlags & { readonly project?: string }) =>
      withFlywheel(flags, async ({ advice }) => {
        if (process.stdin.isTTY)
          notice("Waiting for an MCP client. To add it: claude mcp add flywheel -- flywheel mcp");
        const { serveMcp } = await import("../mcp-server.js");
        return serveMcp({
          advice,
          project: resolve(flags.project ?? "."),
          version: program.version() ?? "",
          onError: ({ message }) => notice(`flywheel mcp: ${message}`),
        });
      }),
    );
}

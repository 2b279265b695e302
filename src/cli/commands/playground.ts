import { pathToFileURL } from "node:url";
import type { Command } from "commander";
import { playgroundAt } from "../../report/atlas/playground.js";
import { openInBrowser } from "../browser.js";
import { type CommonFlags, withCommonFlags } from "../options.js";
import { plain, show } from "../terminal.js";

export function addPlaygroundCommands(program: Command): void {
  withCommonFlags(program.command("playground"))
    .description("open a page that steps through the loop, and labels your own errors in the browser")
    .option("--out <file>", "copy the page there, instead of opening it")
    .option("--no-open", "only print where the page is")
    .action(async ({ json, out, open }: CommonFlags & { out?: string; open: boolean }) => {
      const path = playgroundAt(out);
      const url = pathToFileURL(path).href;
      show(json, { path, url }, () => [plain(path)]);
      if (open && !json && out === undefined) await openInBrowser(url);
    });
}

import { once } from "node:events";
import { pathToFileURL } from "node:url";
import type { Command } from "commander";
import { openInBrowser } from "../browser.js";
import {
  type CommonFlags,
  type FilterFlags,
  parseCount,
  withCommonFlags,
  withFilterFlags,
  withFlywheel,
} from "../options.js";
import { describeAtlasFile } from "../render/atlas.js";
import { untilStopped } from "../stop-signal.js";
import { notice, plain, show } from "../terminal.js";

type ReportFlags = FilterFlags & { out?: string; anonymize?: boolean; open?: boolean };

export function addAtlasCommands(program: Command): void {
  withFilterFlags(
    program.command("report").description("write the atlas: every failure, fix and trial in one HTML file"),
  )
    .option("--out <file>", "the .html file to write (default: atlas.html in Flywheel's home)")
    .option("--anonymize", "keep only what is fit to share: no prompt, command, path or name")
    .option("--open", "open it in your browser")
    .action((flags: ReportFlags) =>
      withFlywheel(flags, async (flywheel) => {
        const file = await flywheel.atlas.write(flags);
        show(flags.json, file, ({ path }) => [plain(path)]);
        if (!flags.json) notice(describeAtlasFile(file));
        if (flags.open) await openInBrowser(pathToFileURL(file.path).href);
      }),
    );

  withCommonFlags(program.command("serve").description("serve the atlas on this machine, to decide on fixes in it"))
    .option("--port <number>", "the port to listen on (default: any that is free)", parseCount)
    .option("--open", "open it in your browser")
    .action((flags: CommonFlags & { port?: number; open?: boolean }) =>
      withFlywheel(flags, async (flywheel) => {
        const { url, port, close } = await flywheel.atlas.serve(flags);
        const stopped = once(untilStopped(), "abort");
        show(flags.json, { url, port }, () => [url]);
        notice(
          "Keep this address to yourself: it lets whoever has it read the atlas and apply fixes. Ctrl-C stops it.",
        );
        if (flags.open) await openInBrowser(url);
        await stopped;
        await close();
      }),
    );
}

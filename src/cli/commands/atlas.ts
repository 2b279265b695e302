import { once } from "node:events";
import { pathToFileURL } from "node:url";
import type { Command } from "commander";
import { messageOf } from "../../core/model/errors.js";
import { count } from "../../core/model/text.js";
import { type AtlasFile, playgroundAt } from "../../report/atlas/write.js";
import {
  type CommonFlags,
  type FilterFlags,
  parseCount,
  withCommonFlags,
  withFilterFlags,
  withFlywheel,
} from "../options.js";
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

function describeAtlasFile({ bytes, anonymized, clusters, fixes, leftOut }: AtlasFile): string {
  const size = `${count(clusters, "cluster")} and ${count(fixes, "fix", "fixes")}, in ${(bytes / 1e6).toFixed(1)} MB.`;
  if (clusters === 0) return `${size} \`flywheel harvest\` reads new transcripts.`;
  const privacy = anonymized
    ? "It holds figures, dates and well-known names, and none of your own text."
    : "It quotes your prompts, commands and paths: --anonymize makes a copy fit to share.";
  return [`${size} ${privacy}`, ...leftOut.map((sentence) => `Left out: ${sentence}`)].join("\n");
}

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

/** Opens a page. The command has done its job by now, so a machine with no browser gets a notice and not an error. */
async function openInBrowser(url: string): Promise<void> {
  const { default: open } = await import("open");
  try {
    const opener = await open(url);
    if (opener.pid === undefined) await once(opener, "spawn");
  } catch (error) {
    notice(`Could not start a browser: ${messageOf(error)}. Open the address above yourself.`);
  }
}

import { type Command, Option } from "commander";
import { count } from "../../core/model/text.js";
import { holdsOldHome } from "../../platform/home/layout.js";
import type { Flywheel } from "../../workflows/api/flywheel.js";
import { homeNamedBy } from "../../workflows/prototype/flags.js";
import {
  type CommonFlags,
  type FilterFlags,
  parseCount,
  withCommonFlags,
  withFilterFlags,
  withFlywheel,
} from "../options.js";
import { withProgress } from "../progress.js";
import { renderEpisode, renderEpisodes, renderGold, renderPromoted, renderTally } from "../render/outcomes.js";
import { notice, show } from "../terminal.js";

type OutFlags = CommonFlags & { readonly out?: string };
type LabelFlags = OutFlags & {
  readonly pass?: boolean;
  readonly fail?: boolean;
  readonly clear?: boolean;
  readonly note?: string;
};
type GoldFlags = OutFlags & { readonly repos: readonly string[] };

const TOKEN_HELP = `
The token comes from GH_TOKEN or GITHUB_TOKEN for github.com, and from
GH_ENTERPRISE_TOKEN or GITHUB_ENTERPRISE_TOKEN for any other host. GH_HOST or
GITHUB_API_URL changes the host of a plain owner/name.`;

/** The commands that say how episodes ended. */
export function addLabelCommands(program: Command): void {
  withFilterFlags(program.command("episodes"))
    .description("list the latest episodes with their labels")
    .option("--top <count>", "how many (default: 20)", parseCount)
    .action((flags: FilterFlags & { readonly top?: number }) =>
      withFlywheel(flags, (flywheel) => show(flags.json, flywheel.labels.latest(flags), renderEpisodes)),
    );

  withCommonFlags(program.command("label"))
    .description("say how an episode ended; with no episode, work out every label again, keeping gold")
    .argument("[episode]", "an id from `flywheel episodes`; its start will do")
    .addOption(new Option("--pass", "it did its job").conflicts(["fail", "clear"]))
    .addOption(new Option("--fail", "it did not").conflicts("clear"))
    .addOption(new Option("--note <text>", "why, kept as the label's evidence").conflicts("clear"))
    .option("--clear", "take back your label")
    .addOption(outOption().conflicts(["pass", "fail", "clear"]))
    .action((episode: string | undefined, flags: LabelFlags, command: Command) => {
      const hasVerdict = flags.pass || flags.fail || flags.clear;
      if (episode !== undefined && !hasVerdict) command.error("error: add --pass, --fail or --clear");
      if (episode === undefined && (hasVerdict || flags.note !== undefined))
        command.error("error: name the episode; `flywheel episodes` lists them");
      return withFlywheel(flags, (flywheel) =>
        episode === undefined ? relabel(flywheel, flags) : labelOne(flywheel, episode, flags),
      );
    });

  withCommonFlags(program.command("gold"))
    .description("label episodes by whether their branch's pull request was merged or closed")
    .requiredOption("--repos <list>", "owner/name or host/owner/name, with commas between", parseList)
    .addOption(outOption())
    .addHelpText("after", TOKEN_HELP)
    .action((flags: GoldFlags) => withFlywheel(flags, (flywheel) => labelFromPullRequests(flywheel, flags)));

  withCommonFlags(program.command("promote"))
    .description("add the commit, branch and outcome that the hook recorded to harvested episodes")
    .action((flags: CommonFlags) =>
      withFlywheel(flags, async (flywheel) => {
        show(flags.json, await flywheel.labels.promote(), renderPromoted);
        noticeIfEmpty(flywheel);
      }),
    );
}

function parseList(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...text.split(",").flatMap((item) => item.trim() || [])];
}

async function labelFromPullRequests(flywheel: Flywheel, flags: GoldFlags): Promise<void> {
  const report = await withProgress((progress) =>
    flywheel.labels.fromPullRequests({
      ...flags,
      onProgress: ({ repo, pullRequests }) => progress.step(`${repo}: read ${count(pullRequests, "pull request")}`),
      onWait: (seconds) => notice(`GitHub's rate limit was reached. Waiting for ${count(seconds, "second")}.`),
    }),
  );
  show(flags.json, report, renderGold);
  noticeIfEmpty(flywheel);
}

function outOption(): Option {
  const description = "label a copy of the store in this new home (default: label in place)";
  return new Option("--out <folder>", description).argParser(homeNamedBy);
}

async function labelOne({ labels }: Flywheel, episode: string, flags: LabelFlags): Promise<void> {
  const labelled = flags.clear ? labels.clear(episode) : labels.set(episode, flags.pass ? "pass" : "fail", flags);
  show(flags.json, await labelled, renderEpisode);
}

async function relabel(flywheel: Flywheel, flags: OutFlags): Promise<void> {
  show(flags.json, await flywheel.labels.relabel(flags), renderTally);
  noticeIfEmpty(flywheel);
}

function noticeIfEmpty({ labels, home }: Flywheel): void {
  if (labels.latest({ top: 1 }).length > 0) return;
  const command = holdsOldHome(home) ? "import" : "harvest";
  notice(`The store in ${home} holds no episodes. Run \`flywheel ${command}\` first.`);
}

import { groupBy } from "../../core/model/collections.js";
import { count } from "../../core/model/text.js";
import type { EpisodeView, LabelTally } from "../../diagnose/outcomes/episodes.js";
import type { GoldReport } from "../../diagnose/outcomes/gold.js";
import type { UnlinkedReason } from "../../diagnose/outcomes/link.js";
import type { PromoteReport } from "../../diagnose/outcomes/promote.js";
import { dim, facts, green, nextSteps, oneLine, red, table } from "../terminal.js";
import { clipped, minute } from "./figures.js";

const PROMPT_COLUMNS = 80;

const UNLINKED: Record<UnlinkedReason, string> = {
  unknown_repository: "no remote is known for their project",
  no_work: "they made no edit and ran no command",
  no_branch: "their branch is not known",
  default_branch: "they were on the default branch, or on one that others are merged into",
  several_branches: "they worked on more than one branch",
  no_pull_request: "their branch has no pull request",
  other_fork: "the pull request from a branch of that name is another fork's",
  outside_lifetime: "they ran after the pull request had closed, or long before it opened",
  ambiguous: "more than one pull request fits",
  still_open: "their pull request is still open",
};

export function renderEpisodes(episodes: readonly EpisodeView[]): string[] {
  const [newest] = episodes;
  if (!newest) return ["There are no such episodes.", ...nextSteps(["harvest", "read new transcripts"])];
  const rows = episodes.map((episode) => [
    episode.id,
    minute(episode.startedAt),
    colouredLabel(episode),
    episode.tier,
    promptOf(episode),
  ]);
  return [
    ...table([["Episode", "Started (UTC)", "Label", "Tier", "Prompt"].map(dim), ...rows]),
    ...nextSteps([`label ${newest.id} --pass`, "say that it did its job, or use --fail"]),
  ];
}

export function renderEpisode(episode: EpisodeView): string[] {
  const { id, tier, method, project, evidence } = episode;
  return [
    `${id}: ${colouredLabel(episode)} (${tier}, ${oneLine(method)})`,
    ...facts([
      ["Prompt", promptOf(episode)],
      ["Project", project && oneLine(project)],
      ["Because", oneLine(evidence.map(({ why }) => why).join("; ")) || null],
    ]),
  ];
}

/** Scripts written for flywheel 0.1 read these two lines. */
export function renderTally({ tiers, labels }: LabelTally): string[] {
  return [`tiers ${JSON.stringify(tiers)}`, `labels ${JSON.stringify(labels)}`];
}

export function renderGold({ linked, unlinked, otherRepositories, pass, fail, goldEpisodes }: GoldReport): string[] {
  const reasons = [...groupBy(unlinked, ({ reason }) => reason)].sort(([, a], [, b]) => b.length - a.length);
  const rows = [
    ...reasons.map(([reason, { length }]) => [`  ${length}`, UNLINKED[reason]]),
    ...(otherRepositories > 0 ? [[`  ${otherRepositories}`, "they belong to other repositories"]] : []),
  ];
  return [
    `Linked ${count(linked.length, "episode")} to pull requests: ${pass} pass, ${fail} fail.`,
    `The store has ${count(goldEpisodes, "gold label")}.`,
    ...(rows.length > 0 ? [`Left ${count(unlinked.length + otherRepositories, "episode")} unlinked:`] : []),
    ...table(rows, [0]),
    ...(unlinked.length > 0 ? [dim("Add --json to see the reason for each episode.")] : []),
  ];
}

export function renderPromoted({ promoted, relabelled, waiting, unreadable }: PromoteReport): string[] {
  return [
    `Promoted ${count(promoted, "episode")}${promoted > 0 ? `, which changed ${count(relabelled, "label")}` : ""}.`,
    ...(waiting > 0 ? [`No episode was found for ${count(waiting, "recorded turn")}.`] : []),
    ...(unreadable > 0 ? [`Skipped ${count(unreadable, "unreadable line")} in the hook's logs.`] : []),
    ...nextSteps(
      waiting > 0 && ["harvest", "read the new transcripts, then promote again"],
      promoted + waiting === 0 && ["hook install", "record each turn, if the hook does not yet"],
    ),
  ];
}

function promptOf({ prompt, subagent }: EpisodeView): string {
  return (subagent === null ? "" : dim("(subagent) ")) + (clipped(prompt, PROMPT_COLUMNS) || dim("(no text)"));
}

function colouredLabel({ label }: EpisodeView): string {
  return { pass: green, fail: red, unknown: dim }[label](label);
}

import { existsSync } from "node:fs";
import { join } from "node:path";
import { groupBy, memoised, once } from "../../core/model/collections.js";
import type { Episode } from "../../core/model/episode.js";
import { contentId } from "../../core/model/hash.js";
import { relativeWithin } from "../../core/model/paths.js";
import { type DriverName, isSimulated } from "../../core/model/run.js";
import { SHORTENED } from "../../core/model/text.js";
import type { LeftOut, TrialTask } from "../../core/model/trial.js";
import { REDACTED } from "../../core/redact/redact.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import type { Context } from "../../platform/context.js";
import { checkoutOf } from "../../platform/system/project.js";
import { clientOfDriver } from "../runs/driver-names.js";
import { canResume } from "../runs/drivers/client.js";
import type { Snapshots } from "../runs/snapshots.js";
import { reachesProject, takeOutOf } from "./arms.js";
import { unseenBy } from "./held-out.js";
import { didJobOf } from "./job.js";
import type { Settings } from "./options.js";
import { Repository, type Revision } from "./repository.js";
import { simulatedTask } from "./simulated-task.js";
import type { Subject } from "./subject.js";
import { type Candidate, type Candidates, shownPrompt } from "./task.js";
import { type Cut, historyAt, type Recording, recordingsOn } from "./transcript.js";

/** No trial gets through more. The newest are taken. */
const MAX_TASKS = 300;
const GO_ON = "Continue.";

/** An episode, with its failures in the cluster. */
interface Source {
  readonly episode: Episode;
  readonly failures: Members;
}

/** How a run begins. */
interface Opening {
  readonly prompt: string;
  readonly cut: Cut | null;
}

/** One task for each distinct request, from the newest episode of it that can be run again. */
export async function episodeTasks(context: Context, subject: Subject, settings: Settings): Promise<Candidates> {
  const { store } = context;
  const sources = [...groupBy(subject.members, ({ episode }) => episode)].map(
    ([id, failures]): Source => ({ episode: store.episodes.find(id) as Episode, failures }),
  );
  const isUnseen = unseenBy(store, subject);
  const rebuilder = new Rebuilder(context, subject, settings.agent.driver);
  const [candidates, leftOut]: [Candidate[], LeftOut[]] = [[], []];
  for (const [id, alike] of groupBy(sources.toReversed(), ({ episode }) => taskIdOf(episode))) {
    const heldOut = alike.every(({ failures }) => isUnseen(failures[0]));
    for (const source of alike) {
      const about = describe(id, source.episode, heldOut);
      const built =
        candidates.length === MAX_TASKS
          ? `it is not among the newest ${MAX_TASKS} tasks`
          : isSimulated(settings.agent)
            ? simulatedTask(about, source.failures[0], subject.fix?.advice)
            : await rebuilder.candidateOf(about, source);
      if (typeof built !== "string") {
        candidates.push(built);
        break;
      }
      leftOut.push({ id: source.episode.id, reason: built });
    }
  }
  return { candidates, leftOut };
}

/** The same words in the same project are one task, unless earlier turns gave them their meaning. */
function taskIdOf({ id, project, prompt, previous }: Episode): string {
  return contentId("tk", previous === null && prompt !== "" ? [project, prompt] : id);
}

function describe(id: string, { id: episode, session, project, prompt }: Episode, heldOut: boolean): TrialTask {
  const origin = { episode, session, project, basis: "none", commit: null, resumed: false } as const;
  return { id, prompt: shownPrompt(prompt), ...origin, heldOut };
}

/** Puts an episode's prompt, files and history back together for a real agent. */
class Rebuilder {
  private readonly recordingOf: (episode: Episode) => Recording | null;
  private readonly checkouts = new Map<string, Promise<string>>();
  private readonly projectAt = memoised(MAX_TASKS, (root: string) => {
    const repository = new Repository(root, this.context.machine);
    return { repository, dependencies: once(() => repository.dependencies()) };
  });

  constructor(
    private readonly context: Context,
    private readonly subject: Subject,
    private readonly driver: DriverName,
  ) {
    this.recordingOf = recordingsOn(context.machine);
  }

  /** Or why there can be none. */
  async candidateOf(about: TrialTask, source: Source): Promise<Candidate | string> {
    const { store, machine } = this.context;
    const { episode, failures } = source;
    const { project: root, branch } = episode;
    if (root === null || !existsSync(root)) return "its project is not on this machine";
    const { repository, dependencies } = this.projectAt(root);
    if (!repository.exists) return "its project is not a git repository";
    if (!reachesProject(this.subject.fix, root, machine)) return "the fix's file is not loaded in its project";
    const recording = this.recordingOf(episode);
    const opening = episode.previous === null ? promptOf(episode, recording) : this.resumptionOf(source, recording);
    if (typeof opening === "string") return opening;

    const atStart = episode.previous === null ? recording?.commit : null;
    const recorded = store.outcomes.captureOf(episode.id)?.start?.commit ?? atStart ?? null;
    const revision = await repository.revisionAt(episode.startedAt, recorded, branch);
    const started = recording?.directory ?? store.calls.ofEpisode(episode.id, 1)[0]?.directory ?? root;
    const within = relativeWithin(checkoutOf(started, machine.userHome) ?? root, started) ?? ".";
    return {
      about: { ...about, ...revision, resumed: opening.cut !== null },
      didJob: ({ calls }) => failures.some((failure) => didJobOf(failure, calls)),
      prepare: async (snapshots) => {
        const history = opening.cut ? historyAt(opening.cut) : undefined;
        if (history !== undefined && this.holdsFix(history)) return "its session had already been given the fix";
        const snapshot = await this.checkOut(repository, revision, branch, snapshots);
        const directory = existsSync(join(snapshots.folderOf(snapshot), within)) ? within : ".";
        const { prompt } = opening;
        return {
          id: about.id,
          prompt,
          workspace: snapshot,
          root,
          directory,
          dependencies: await dependencies(),
          history,
        };
      },
    };
  }

  private resumptionOf({ episode, failures }: Source, recording: Recording | null): Opening | string {
    const isOwnSession = canResume(this.driver) && clientOfDriver(this.driver)?.name === episode.agent;
    const cut = episode.subagent === null && recording?.cuts.get(failures[0].clientId);
    if (isOwnSession && cut) return { prompt: GO_ON, cut };
    const why = isOwnSession && !recording ? "its transcript is gone" : `${this.driver} cannot resume its session`;
    return `it depends on earlier turns, and ${why}`;
  }

  private holdsFix(history: string): boolean {
    const { fix } = this.subject;
    return fix !== null && history.includes(JSON.stringify(fix.advice).slice(1, -1));
  }

  private checkOut(
    repository: Repository,
    { commit }: Revision,
    branch: string | null,
    snapshots: Snapshots,
  ): Promise<string> {
    const key = JSON.stringify([repository.root, commit, branch]);
    const checkout =
      this.checkouts.get(key) ??
      snapshots.make(async (folder) => {
        await repository.export(commit, folder);
        takeOutOf(folder, this.subject.fix, repository.root);
        await repository.startAfresh(folder, branch);
      });
    this.checkouts.set(key, checkout);
    return checkout;
  }
}

function promptOf({ prompt: stored }: Episode, recording: Recording | null): Opening | string {
  if (stored.trim() === "") return "its prompt was not recorded";
  if (/^\s*<command-(?:name|message)>/.test(stored)) return "its prompt is a slash command";
  if (recording) return { prompt: recording.prompt, cut: null };
  const isWhole = !stored.includes(SHORTENED) && !stored.includes(REDACTED);
  return isWhole ? { prompt: stored, cut: null } : "its stored prompt is not whole, and its transcript is gone";
}

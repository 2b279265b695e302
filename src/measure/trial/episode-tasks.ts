import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Occurrence } from "../../core/model/cluster.js";
import { groupBy, memoised, once } from "../../core/model/collections.js";
import { wordsChangedBy } from "../../core/model/correction.js";
import type { Episode } from "../../core/model/episode.js";
import type { Fix } from "../../core/model/fix.js";
import { contentId, hashValue } from "../../core/model/hash.js";
import { relativeWithin } from "../../core/model/paths.js";
import { type DriverName, isSimulated, type ScriptedStep } from "../../core/model/run.js";
import { SHORTENED } from "../../core/model/text.js";
import type { LeftOut, TrialTask } from "../../core/model/trial.js";
import { REDACTED } from "../../core/redact/mark.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import { sessionKeyOf } from "../../diagnose/cluster/workaround.js";
import { findAdvice } from "../../fix/propose/advice.js";
import { HELD_OUT_SHARE, isSealed } from "../../fix/propose/criterion.js";
import type { Context } from "../../platform/context.js";
import type { Store } from "../../platform/store/store.js";
import { findCheckout } from "../../platform/system/project.js";
import { canResume, clientOfDriver } from "../runs/driver.js";
import type { Snapshots } from "../runs/snapshots.js";
import { didJobOf } from "./job.js";
import type { TrialSettings } from "./options.js";
import { Repository, type Revision } from "./repository.js";
import { reachesProject, removeFixFrom, type TrialSubject } from "./subject.js";
import { type CandidateTask, type CandidateTasks, shownPrompt } from "./task.js";
import { createRecordingFinder, type Recording, type ResumePoint, readHistory } from "./transcript.js";

/** Makes a trial's tasks from the episodes in which the failure happened. */

/** More than any trial runs. The newest are taken. */
const MAX_TASKS = 300;
const RESUME_PROMPT = "Continue.";

/** How often the simulated agent makes the recorded mistake, unless it is warned. */
const CHANCE_OF_SLIP = 0.7;

/** An episode, with its failures in the cluster. */
interface EpisodeFailures {
  readonly episode: Episode;
  readonly failures: Members;
}

/** How a run begins. */
interface RunStart {
  readonly prompt: string;
  readonly cut: ResumePoint | null;
}

/** One task for each distinct request, from the newest episode of it that can be run again. */
export async function listEpisodeTasks(
  context: Context,
  subject: TrialSubject,
  settings: TrialSettings,
): Promise<CandidateTasks> {
  const { store } = context;
  const sources = [...groupBy(subject.members, ({ episode }) => episode)].map(
    ([id, failures]): EpisodeFailures => ({ episode: store.episodes.find(id) as Episode, failures }),
  );
  const isUnseen = heldOutTest(store, subject);
  const builder = new TaskBuilder(context, subject, settings.agent.driver);
  const [candidates, leftOut]: [CandidateTask[], LeftOut[]] = [[], []];
  for (const [id, alike] of groupBy(sources.toReversed(), ({ episode }) => taskIdOf(episode))) {
    const heldOut = alike.every(({ failures }) => isUnseen(failures[0]));
    for (const source of alike) {
      const about = describe(id, source.episode, heldOut);
      const built =
        candidates.length === MAX_TASKS
          ? `it is not among the newest ${MAX_TASKS} tasks`
          : isSimulated(settings.agent)
            ? simulatedTask(about, source.failures[0], subject.fix?.advice)
            : await builder.build(about, source);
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

/** Rebuilds an episode's prompt, files and history as a task for a real agent. */
class TaskBuilder {
  private readonly recordingOf: (episode: Episode) => Recording | null;
  private readonly checkouts = new Map<string, Promise<string>>();
  private readonly projectAt = memoised(MAX_TASKS, (root: string) => {
    const repository = new Repository(root, this.context.machine);
    return { repository, dependencies: once(() => repository.dependencies()) };
  });

  constructor(
    private readonly context: Context,
    private readonly subject: TrialSubject,
    private readonly driver: DriverName,
  ) {
    this.recordingOf = createRecordingFinder(context.machine);
  }

  /** The episode's task, or why it has none. */
  async build(about: TrialTask, source: EpisodeFailures): Promise<CandidateTask | string> {
    const { store, machine } = this.context;
    const { episode, failures } = source;
    const { project: root, branch } = episode;
    if (root === null || !existsSync(root)) return "its project is not on this machine";
    const { repository, dependencies } = this.projectAt(root);
    if (!repository.exists) return "its project is not a git repository";
    if (!reachesProject(this.subject.fix, root, machine)) return "the fix's file is not loaded in its project";
    const recording = this.recordingOf(episode);
    const start = episode.previous === null ? promptOf(episode, recording) : this.resumptionOf(source, recording);
    if (typeof start === "string") return start;

    const atStart = episode.previous === null ? recording?.commit : null;
    const recorded = store.outcomes.findCapture(episode.id)?.start?.commit ?? atStart ?? null;
    const revision = await repository.revisionAt(episode.startedAt, recorded, branch);
    const started = recording?.directory ?? store.calls.ofEpisode(episode.id, 1)[0]?.directory ?? root;
    const within = relativeWithin(findCheckout(started, machine.userHome) ?? root, started) ?? ".";
    return {
      about: { ...about, ...revision, resumed: start.cut !== null },
      didJob: ({ calls }) => failures.some((failure) => didJobOf(failure, calls)),
      prepare: async (snapshots) => {
        const history = start.cut ? readHistory(start.cut) : undefined;
        if (history !== undefined && this.holdsFix(history)) return "its session had already been given the fix";
        const snapshot = await this.checkOut(repository, revision, branch, snapshots);
        const directory = existsSync(join(snapshots.folderOf(snapshot), within)) ? within : ".";
        const { prompt } = start;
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

  private resumptionOf({ episode, failures }: EpisodeFailures, recording: Recording | null): RunStart | string {
    const isOwnSession = canResume(this.driver) && clientOfDriver(this.driver)?.name === episode.agent;
    const cut = episode.subagent === null && recording?.cuts.get(failures[0].clientId);
    if (isOwnSession && cut) return { prompt: RESUME_PROMPT, cut };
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
        removeFixFrom(folder, this.subject.fix, repository.root);
        await repository.startAfresh(folder, branch);
      });
    this.checkouts.set(key, checkout);
    return checkout;
  }
}

function promptOf({ prompt: stored }: Episode, recording: Recording | null): RunStart | string {
  if (stored.trim() === "") return "its prompt was not recorded";
  if (/^\s*<command-(?:name|message)>/.test(stored)) return "its prompt is a slash command";
  if (recording) return { prompt: recording.prompt, cut: null };
  const isWhole = !stored.includes(SHORTENED) && !stored.includes(REDACTED);
  return isWhole ? { prompt: stored, cut: null } : "its stored prompt is not whole, and its transcript is gone";
}

/** A predicate: whether a failure is from a session that the fix's author did not see. */
function heldOutTest(store: Store, { fix, members }: TrialSubject): (member: Occurrence) => boolean {
  if (fix === null) return () => false;
  const madeAt = store.fixes.madeAt(fix.id) ?? Number.POSITIVE_INFINITY;
  const earlier = members.filter(({ startedAt }) => startedAt <= madeAt);
  const share = shareKeptFrom(fix, earlier);
  const quoted = fix.source === "model" ? quotedBefore(store, fix, madeAt) : new Set();
  const seen = new Set(earlier.filter((member) => !isSealed(member, share) || quoted.has(member.id)).map(sessionKeyOf));
  return (member) => !seen.has(sessionKeyOf(member));
}

/** The witnesses of earlier fixes, which a writer's brief may have quoted. */
function quotedBefore(store: Store, fix: Fix, madeAt: number): Set<string> {
  const before = store.fixes.list(fix.cluster).filter(({ id }) => (store.fixes.madeAt(id) ?? 0) <= madeAt);
  return new Set(before.flatMap(({ criterion }) => criterion.witnesses.map(({ call }) => call)));
}

function shareKeptFrom(fix: Fix, earlier: readonly Occurrence[]): number {
  // A person can read every session, whatever a brief left out.
  if (fix.source === "person") return 0;
  if (fix.source === "stock") return 1;
  if (fix.source !== "recoveries") return fix.criterion.heldOutShare ?? 0;
  // Deriving is a pure function, so a fix that the other sessions give by themselves owes nothing to the sealed ones.
  const [first, ...others] = earlier.filter((member) => !isSealed(member, HELD_OUT_SHARE));
  const again = first && findAdvice([first, ...others])?.advice;
  return again && hashValue(again.correction) === hashValue(fix.correction) ? HELD_OUT_SHARE : 0;
}

/** The simulated agent is handed what each command once gave, so it needs no files and runs nothing. */
function simulatedTask(about: TrialTask, mistake: Occurrence, advice: string | undefined): CandidateTask {
  const script = [stepOf(mistake, advice)];
  return {
    about,
    prepare: async (snapshots) => ({ id: about.id, prompt: about.prompt, workspace: snapshots.addFiles([]), script }),
    didJob: ({ calls }) => calls.at(-1)?.status === "ok",
    // The only failure in its script is the cluster's, though a shortened output may not be recognised again.
    counts: () => true,
  };
}

/** The cue that warns the agent is what the recovery changed or, where that is not known, the advice itself. */
function stepOf(mistake: Occurrence, advice: string | undefined): ScriptedStep {
  const { kind, recovery, recoveredBy, exitCode, output, failure } = mistake;
  const commandOf = ({ tool, input }: Pick<Occurrence, "tool" | "input">): string =>
    kind === "shell" && input !== null ? input : tool;
  const cue = (recovery?.change && wordsChangedBy(recovery.change).join(" ")) || advice;
  return {
    command: commandOf(recoveredBy ?? mistake),
    recorded: { exitCode: 0, output: "" },
    slip: {
      command: commandOf(mistake),
      recorded: { exitCode: exitCode || 1, output: output ?? failure.message },
      chance: CHANCE_OF_SLIP,
      cues: cue ? [cue] : [],
      recovers: true,
    },
  };
}

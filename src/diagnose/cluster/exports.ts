import type { CallStatus } from "../../core/model/call.js";
import type { Outcome, Tokens } from "../../core/model/episode.js";
import type { ShellName } from "../../core/model/shells.js";
import type { FailureClass, Nature } from "../../core/model/signature.js";
import type { Store } from "../../platform/store/store.js";
import type { Selection } from "../../platform/store/tables/selection.js";

/** The rows of `flywheel export`. Scripts rely on them: add fields, and never rename one. */

export interface CallRecord {
  readonly id: string;
  readonly agent: string;
  readonly session: string;
  readonly episode: string;
  readonly project: string | null;
  readonly startedAt: string;
  readonly tool: string;
  readonly input: string | null;
  /** The shell that ran a command, where that is known. */
  readonly shell: ShellName | null;
  readonly status: CallStatus;
  readonly exitCode: number | null;
  /** These four are null unless the call failed. */
  readonly nature: Nature | null;
  readonly class: FailureClass | null;
  readonly cluster: string | null;
  readonly message: string | null;
}

export interface EpisodeRecord extends Outcome {
  readonly id: string;
  readonly agent: string;
  readonly session: string;
  readonly subagent: string | null;
  readonly project: string | null;
  readonly startedAt: string;
  readonly prompt: string;
  readonly tokens: Tokens;
}

export function* callRecords(store: Store, selection: Selection): Iterable<CallRecord> {
  for (const call of store.calls.select(selection)) {
    const { clientId: id, agent, session, episode, project, tool, input, shell, status, exitCode, failure } = call;
    yield {
      id,
      agent,
      session,
      episode,
      project,
      startedAt: new Date(call.startedAt).toISOString(),
      tool,
      input,
      shell,
      status,
      exitCode,
      nature: failure?.diagnosis.nature ?? null,
      class: failure?.diagnosis.class ?? null,
      cluster: failure?.cluster ?? null,
      message: failure?.message ?? null,
    };
  }
}

export function* episodeRecords(store: Store, selection: Selection): Iterable<EpisodeRecord> {
  const used = store.episodes.tokens();
  for (const episode of store.episodes.select(selection)) {
    const { id, agent, session, subagent, project, prompt, label, tier, method, evidence } = episode;
    const startedAt = new Date(episode.startedAt).toISOString();
    const tokens = used.get(id) ?? { input: 0, cached: 0, output: 0 };
    yield { id, agent, session, subagent, project, startedAt, prompt, label, tier, method, evidence, tokens };
  }
}

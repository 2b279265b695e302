import type { Agent } from "../agents/agent.js";
import { labelCall } from "../label/call.js";
import type { Call, CallResult } from "../model/call.js";
import type { Episode, Reply } from "../model/episode.js";
import type { Thread, TranscriptEvent } from "../model/events.js";
import { contentId } from "../model/hash.js";
import { safeExcerpt } from "../redact/excerpt.js";
import { MAX_COMMAND_LENGTH } from "../shell/parse.js";
import type { Batch } from "./batch.js";

const PROMPT_LENGTH = 2_000;
const OUTPUT_LENGTH = 1_500;
/** Kept of output that is still waiting for its call, or for its command to end. */
const WAITING_OUTPUT_LENGTH = 16_000;

type Event<Type extends TranscriptEvent["type"]> = Extract<TranscriptEvent, { type: Type }>;

/** Some providers only number their calls (`call_0`). `qualifier` tells those apart, and is the same in a fork's copy. */
function uniqueId(id: string, qualifier: string | number): string {
  return /[a-z\d]{16}|[a-f\d]{8}-[a-f\d-]{27}/i.test(id) ? id : `${id}@${qualifier}`;
}

/** The main conversation or one subagent. Old transcripts interleave several in one file. */
interface Lane {
  /** Prompted, perhaps not yet answered. An episode is stored only once the model has replied. */
  episode: Episode | null;
  answered: boolean;
}

/** All that is needed to carry on in mid-file. It is saved between runs, so its text is redacted. */
export interface AssemblerState {
  thread: Thread | null;
  project: string | null;
  lanes: [subagent: string | null, lane: Lane][];
  position: number;
  now: number;
  unanswered: [id: string, call: Call][];
  early: [id: string, result: CallResult & { at: number }][];
}

/** Turns one transcript's events into redacted, labelled episodes and calls. */
export class Assembler {
  private thread: Thread | null;
  private project: string | null;
  private position: number;
  private now: number;
  private readonly lanes: Map<string | null, Lane>;
  private readonly unanswered: Map<string, Call>;
  /** Results that were written before their calls. */
  private readonly early: Map<string, CallResult & { at: number }>;

  constructor(
    private readonly agent: Agent,
    private readonly projectOf: (directory: string) => string,
    private readonly batch: Batch,
    saved: AssemblerState | null,
  ) {
    this.thread = saved?.thread ?? null;
    this.project = saved?.project ?? null;
    this.position = saved?.position ?? 0;
    this.now = saved?.now ?? 0;
    this.lanes = new Map(saved?.lanes);
    this.unanswered = new Map(saved?.unanswered);
    this.early = new Map(saved?.early);
  }

  get state(): AssemblerState {
    const { thread, project, position, now } = this;
    return {
      thread,
      project,
      position,
      now,
      lanes: [...this.lanes],
      unanswered: [...this.unanswered],
      early: [...this.early],
    };
  }

  /** `at` is the time of the event's record, if it has one. */
  take(event: TranscriptEvent, at: number | null): void {
    this.now = at ?? this.now;
    switch (event.type) {
      case "thread":
        this.thread = event.thread;
        this.project ??= event.thread.directory && this.projectOf(event.thread.directory);
        break;
      case "prompt":
        this.startEpisode(event.key, event.text);
        break;
      case "reply":
        this.takeReply(event);
        break;
      case "call":
        this.takeCall(event);
        break;
      case "output":
        this.takeOutput(event);
        break;
      case "result":
        this.takeResult(event.call, event, this.now);
        break;
      case "interrupt":
        this.takeInterrupt();
    }
  }

  private lane(): Lane {
    const subagent = this.thread?.subagent ?? null;
    const lane = this.lanes.get(subagent) ?? { episode: null, answered: false };
    this.lanes.set(subagent, lane);
    return lane;
  }

  private startEpisode(key: string, prompt: string): Episode {
    const lane = this.lane();
    const id = contentId("ep", [this.agent.name, key], 16);
    lane.episode = {
      id,
      agent: this.agent.name,
      session: this.thread?.session ?? id,
      subagent: this.thread?.subagent ?? null,
      previous: (lane.answered ? lane.episode?.id : lane.episode?.previous) ?? null,
      project: this.project,
      branch: this.thread?.branch ?? null,
      prompt: safeExcerpt(prompt, PROMPT_LENGTH),
      startedAt: this.now,
      interrupted: false,
    };
    lane.answered = false;
    return lane.episode;
  }

  /** A transcript can start in mid-turn. Its first episode then has no prompt, and takes its id from `key`. */
  private answeredEpisode(key: string): string {
    const lane = this.lane();
    const episode = lane.episode ?? this.startEpisode(uniqueId(key, this.now), "");
    if (!lane.answered) this.batch.addEpisode(episode);
    lane.answered = true;
    return episode.id;
  }

  private takeReply({ type: _type, ...usage }: Event<"reply">): void {
    const episode = this.answeredEpisode(usage.id);
    const reply: Reply = { ...usage, id: uniqueId(usage.id, episode), agent: this.agent.name, episode };
    this.batch.addReply(reply);
  }

  private takeCall({ id, reply, tool, kind, input: rawInput, directory }: Event<"call">): void {
    const input = rawInput === null ? null : safeExcerpt(rawInput, MAX_COMMAND_LENGTH);
    const episode = this.answeredEpisode(id);
    const call: Call = {
      ...{ id: uniqueId(id, this.now), clientId: id, episode, tool, kind, input, directory },
      agent: this.agent.name,
      reply: reply === null ? null : uniqueId(reply, episode),
      position: this.position++,
      startedAt: this.now,
      verbatim: input === rawInput,
      ...{ status: "unknown", endedAt: null, excuse: null, exitCode: null, output: null, failure: null },
    };
    this.unanswered.set(id, call);
    this.batch.addCall(call);
    const result = this.early.get(id);
    if (result && this.early.delete(id)) this.takeResult(id, result, result.at);
  }

  private takeOutput({ call: id, output }: Event<"output">): void {
    const call = this.unanswered.get(id);
    if (call)
      this.unanswered.set(id, { ...call, output: safeExcerpt((call.output ?? "") + output, WAITING_OUTPUT_LENGTH) });
  }

  private takeResult(id: string, { output: lastOutput, exitCode, flagged, excuse }: CallResult, at: number): void {
    const call = this.unanswered.get(id);
    if (!call) {
      this.early.set(id, { output: safeExcerpt(lastOutput, WAITING_OUTPUT_LENGTH), exitCode, flagged, excuse, at });
      return;
    }
    this.unanswered.delete(id);
    const output = (call.output ?? "") + lastOutput;
    const label = labelCall(call, { output, exitCode, flagged, excuse }, this.agent.errors);
    const kept = label.status === "ok" ? null : safeExcerpt(output, OUTPUT_LENGTH);
    this.batch.addCall({ ...call, ...label, endedAt: at, excuse, exitCode, output: kept });
  }

  private takeInterrupt(): void {
    const lane = this.lane();
    if (!lane.episode || !lane.answered) return;
    lane.episode = { ...lane.episode, interrupted: true };
    this.batch.addEpisode(lane.episode);
  }
}

import type { Client } from "../../clients/client.js";
import type { Call, CallResult } from "../../core/model/call.js";
import { RecentMap } from "../../core/model/collections.js";
import type { Episode } from "../../core/model/episode.js";
import type { Thread, TranscriptEvent } from "../../core/model/events.js";
import { contentId } from "../../core/model/hash.js";
import type { Rule } from "../../core/model/rule.js";
import type { ShellName } from "../../core/model/shells.js";
import { clipMiddle } from "../../core/model/text.js";
import { Echoes, withoutEchoes } from "../../core/redact/echoes.js";
import { safeExcerpt, safeName } from "../../core/redact/excerpt.js";
import { REDACTED } from "../../core/redact/mark.js";
import { secretsIn } from "../../core/redact/redact.js";
import { MAX_COMMAND_LENGTH } from "../../core/shell/parse.js";
import { isInRunFolder, isProposerBrief } from "../../platform/system/own-runs.js";
import { labelCall, outputMatters } from "../label/call.js";
import { amended, type Batch } from "./batch.js";
import { shellThatComplained } from "./shell-errors.js";

const PROMPT_LENGTH = 2_000;
const OUTPUT_LENGTH = 1_500;
/** How much is kept of output that is still waiting for its call, or for its command to end. */
const WAITING_OUTPUT_LENGTH = 16_000;
/** Calls that never get a result, and subagents that have ended, would otherwise pile up in a long transcript. */
const MAX_WAITING = 500;
const MAX_GIVEN_SECRETS = 20;
const LATEST_TIME = Date.UTC(9999, 0);

type Event<Type extends TranscriptEvent["type"]> = Extract<TranscriptEvent, { type: Type }>;

/** The main conversation or one subagent. Old transcripts interleave several in one file. */
interface Lane {
  /** Prompted, perhaps not yet answered. An episode is stored only once the model has replied. */
  episode: Episode | null;
  answered: boolean;
  /** Set once Flywheel's own brief has been given in it. */
  isOwnRun?: boolean;
}

/** The state needed to resume in mid-file. It is saved between runs, so its text is redacted. */
export interface AssemblerState {
  thread: Thread | null;
  projects: [session: string | null, project: string][];
  lanes: [name: string | null, lane: Lane][];
  position: number;
  now: number | null;
  shell: ShellName | null;
  unanswered: [id: string, call: Call][];
  early: [id: string, result: CallResult & { at: number }][];
}

export interface AssemblerContext {
  readonly batch: Batch;
  readonly userRules: readonly Rule[];
  findProject(directory: string): string;
  /** Stands in for the time of events, until the transcript gives one. */
  readonly undatedAt: number;
  /** Flywheel's own runs are left out, unless one is what is being read. */
  readonly isOwnRun?: boolean;
}

/** Turns one transcript's events into redacted, labelled episodes and calls. */
export class Assembler {
  private thread: Thread | null;
  private position: number;
  private now: number | null;
  /** The default shell, for calls that name none: as the transcript stated it, or as the last error showed. */
  private shell: ShellName | null;
  private isInRunFolder: boolean;
  /** The project that each conversation started in, by its thread's `lane`. */
  private readonly projects: RecentMap<string | null, string>;
  private readonly lanes: RecentMap<string | null, Lane>;
  private readonly unanswered: RecentMap<string, Call>;
  /** What was removed from waiting calls' commands, which an error may repeat. It is never saved. */
  private readonly secrets = new RecentMap<string, string[]>(MAX_WAITING);
  /** The latest secrets that a person gave in a prompt, which the agent may then repeat unmarked. Nor are these saved. */
  private given: string[] = [];
  private echoesOfGiven: Echoes | null = null;
  /** Results that were written before their calls. */
  private readonly early: RecentMap<string, CallResult & { at: number }>;

  constructor(
    private readonly client: Client,
    private readonly context: AssemblerContext,
    saved: AssemblerState | null,
  ) {
    this.thread = saved?.thread ?? null;
    this.isInRunFolder = isInRunFolder(this.thread?.directory ?? "");
    this.position = saved?.position ?? 0;
    this.now = saved?.now ?? null;
    this.shell = saved?.shell ?? null;
    this.projects = new RecentMap(MAX_WAITING, saved?.projects);
    this.lanes = new RecentMap(MAX_WAITING, saved?.lanes);
    this.unanswered = new RecentMap(MAX_WAITING, saved?.unanswered);
    this.early = new RecentMap(MAX_WAITING, saved?.early);
  }

  get state(): AssemblerState {
    const { thread, position, now, shell } = this;
    return {
      thread,
      position,
      now,
      shell,
      projects: [...this.projects],
      lanes: [...this.lanes],
      unanswered: [...this.unanswered],
      early: [...this.early],
    };
  }

  get isBetweenTurns(): boolean {
    return !this.lane().answered;
  }

  /** `recordedAt` is the time of the event's record, if it has one. */
  take(event: TranscriptEvent, recordedAt: number | null): void {
    const at = event.at ?? recordedAt;
    if (at !== null && at >= 0 && at < LATEST_TIME) this.now = Math.round(at);
    if (event.type === "thread") this.takeThread(event.thread);
    else if (event.type === "shell") this.shell = event.shell;
    else if (this.context.isOwnRun || !this.isOwnRun(event)) this.takeUserEvent(event);
  }

  /** A trial may fork a real session, so what counts is where each event happened, not where its thread began. */
  private isOwnRun(event: TranscriptEvent): boolean {
    const lane = this.lane();
    if (event.type === "prompt" && !lane.answered && isProposerBrief(event.text)) lane.isOwnRun = true;
    return this.isInRunFolder || lane.isOwnRun === true;
  }

  private takeUserEvent(event: TranscriptEvent): void {
    switch (event.type) {
      case "prompt":
        this.takePrompt(event.key, event.text);
        break;
      case "reply":
        this.takeReply(event);
        break;
      case "call":
        this.takeCall(event);
        break;
      case "rewrite":
        this.takeRewrite(event);
        break;
      case "output":
        this.takeOutput(event);
        break;
      case "result":
        this.takeResult(this.waitingKey(event.call), event, this.time);
        break;
      case "interrupt":
        this.takeInterrupt();
    }
  }

  private get time(): number {
    return this.now ?? Math.round(this.context.undatedAt);
  }

  private lane(): Lane {
    const name = this.thread?.lane ?? this.thread?.subagent ?? null;
    const known = this.lanes.get(name);
    if (known) return known;
    const lane = { episode: null, answered: false };
    this.lanes.set(name, lane);
    return lane;
  }

  private takeThread({ session, subagent, directory, branch, lane, heldSince }: Thread): void {
    const safeDirectory = safeName(directory);
    this.thread = { session, subagent, directory: safeDirectory, branch: safeName(branch), lane, heldSince };
    this.isInRunFolder = isInRunFolder(directory ?? "");
    if (safeDirectory && !this.projects.has(lane ?? null))
      this.projects.set(lane ?? null, this.context.findProject(safeDirectory));
  }

  private takePrompt(key: string, text: string): Episode {
    const lane = this.lane();
    const id = episodeId(this.client.name, key);
    const prompt = safeExcerpt(this.withoutGiven(text), PROMPT_LENGTH);
    if (prompt.includes(REDACTED)) {
      this.given = [...this.given, ...secretsIn(clipMiddle(text, PROMPT_LENGTH))].slice(-MAX_GIVEN_SECRETS);
      this.echoesOfGiven = new Echoes(this.given);
    }
    const episode: Episode = {
      id,
      agent: this.client.name,
      session: this.thread?.session ?? id,
      subagent: this.thread?.subagent ?? null,
      previous: (lane.answered ? lane.episode?.id : lane.episode?.previous) ?? null,
      project: this.projects.get(this.thread?.lane ?? null) ?? null,
      branch: this.thread?.branch ?? null,
      prompt,
      startedAt: this.time,
      interrupted: false,
    };
    const known = lane.episode?.id === id ? lane.episode : null;
    lane.episode = known ? amended(known, episode) : episode;
    lane.answered &&= known !== null;
    if (lane.answered) this.context.batch.addEpisode(lane.episode);
    return lane.episode;
  }

  /** A transcript can start in mid-turn. Its first episode then has no prompt, and takes its id from `key`. */
  private answeredEpisode(key: string, scope?: string): string {
    const lane = this.lane();
    const episode = lane.episode ?? this.takePrompt(this.callId(key, scope), "");
    if (lane.answered) return episode.id;
    // In a fork's copy of a turn, it may be only the answer that names the original session.
    const heldSince = Number.isSafeInteger(this.thread?.heldSince) ? this.thread?.heldSince : null;
    lane.episode = { ...episode, session: this.thread?.session ?? episode.session, heldSince };
    lane.answered = true;
    this.context.batch.addEpisode(lane.episode);
    return episode.id;
  }

  private callId(id: string, scope: string | undefined): string {
    return scope === undefined ? uniqueId(id, this.now ?? 0) : `${id}@${scope}`;
  }

  /** Interleaved conversations may be waiting on the same short id. */
  private waitingKey(id: string): string {
    return this.thread?.lane === undefined ? id : `${this.thread.lane} ${id}`;
  }

  private takeReply({ id, model, inputTokens, cachedTokens, outputTokens }: Event<"reply">): void {
    const episode = this.answeredEpisode(id);
    this.context.batch.addReply({
      id: uniqueId(id, episode),
      agent: this.client.name,
      episode,
      model: safeName(model),
      inputTokens: tokenCount(inputTokens),
      cachedTokens: tokenCount(cachedTokens),
      outputTokens: tokenCount(outputTokens),
    });
  }

  private takeCall({ id, scope, reply, tool, kind, input: rawInput, directory, shell }: Event<"call">): void {
    const key = this.waitingKey(id);
    const input = this.safeInput(key, rawInput);
    const episode = this.answeredEpisode(id, scope);
    const safeDirectory = safeName(directory);
    const call: Call = {
      id: this.callId(id, scope),
      clientId: id,
      agent: this.client.name,
      episode,
      position: this.position++,
      reply: reply === null ? null : uniqueId(reply, episode),
      tool: safeName(tool),
      kind,
      input,
      // A reader that saves a directory has already redacted it.
      verbatim: input === rawInput && safeDirectory === directory && !directory?.includes(REDACTED),
      directory: safeDirectory,
      shell: kind === "shell" ? (shell ?? this.shell) : null,
      startedAt: this.time,
      endedAt: null,
      status: "unknown",
      excuse: null,
      declinedBy: null,
      exitCode: null,
      output: null,
      failure: null,
    };
    this.unanswered.set(key, call);
    this.context.batch.addCall(call);
    const result = this.early.get(key);
    if (result && this.early.delete(key)) this.takeResult(key, result, result.at);
  }

  private takeRewrite({ call: id, request }: Event<"rewrite">): void {
    const key = this.waitingKey(id);
    const call = this.unanswered.get(key);
    if (!call) return;
    const input = request ? this.safeInput(key, request.input) : call.input;
    const kind = request?.kind ?? call.kind;
    const verbatim = call.verbatim && input === request?.input;
    this.unanswered.set(key, { ...call, kind, input, verbatim, shell: kind === "shell" ? call.shell : null });
  }

  /** Redacts a call's input, and remembers its secrets so that they can be removed from its output. */
  private safeInput(key: string, raw: string | null): string | null {
    if (raw === null) return null;
    const input = safeExcerpt(this.withoutGiven(raw), MAX_COMMAND_LENGTH);
    if (input !== raw)
      this.secrets.set(key, [...(this.secrets.get(key) ?? []), ...secretsIn(clipMiddle(raw, MAX_COMMAND_LENGTH))]);
    return input;
  }

  private takeOutput({ call: id, output }: Event<"output">): void {
    const key = this.waitingKey(id);
    const call = this.unanswered.get(key);
    if (call)
      this.unanswered.set(key, {
        ...call,
        output: safeExcerpt(this.outputOf(key, call, output), WAITING_OUTPUT_LENGTH),
      });
  }

  private takeResult(key: string, result: Omit<Event<"result">, "type" | "call">, at: number): void {
    const { flagged, excuse, declinedBy = null } = result;
    const call = this.unanswered.get(key);
    const exitCode = Number.isSafeInteger(result.exitCode) ? result.exitCode : null;
    const { batch, userRules } = this.context;
    const matters = !call || outputMatters(call, result, userRules);
    const lastOutput = !matters ? "" : typeof result.output === "string" ? result.output : result.output();
    if (!call) {
      this.early.set(key, {
        output: safeExcerpt(lastOutput, WAITING_OUTPUT_LENGTH),
        exitCode,
        flagged,
        excuse,
        declinedBy,
        at,
      });
      return;
    }
    this.unanswered.delete(key);
    const output = this.outputOf(key, call, lastOutput);
    this.secrets.delete(key);
    const { status, failure } = labelCall(call, { output, exitCode, flagged, excuse }, this.client.errors, userRules);
    const kept = status === "ok" ? null : safeExcerpt(output, OUTPUT_LENGTH);
    batch.addCall({
      ...call,
      shell: result.shell ?? (status === "failed" ? this.shellOfFailed(call, output) : call.shell),
      endedAt: at,
      status,
      excuse: excuse ?? (status === "excused" ? "interrupted" : null),
      declinedBy,
      exitCode,
      output: kept,
      failure,
    });
  }

  private shellOfFailed({ kind, input, shell }: Call, output: string): ShellName | null {
    if (kind !== "shell" || (shell !== null && shell !== this.shell)) return shell;
    this.shell = shellThatComplained(input ?? "", output) ?? this.shell;
    return this.shell;
  }

  private outputOf(key: string, call: Call, more: string): string {
    const output = (call.output ?? "") + more;
    return withoutEchoes(this.withoutGiven(output), this.secrets.get(key) ?? []);
  }

  private withoutGiven(text: string): string {
    return this.echoesOfGiven?.removeFrom(text) ?? text;
  }

  private takeInterrupt(): void {
    const lane = this.lane();
    if (!lane.episode || !lane.answered) return;
    lane.episode = { ...lane.episode, interrupted: true };
    this.context.batch.addEpisode(lane.episode);
  }
}

export function episodeId(client: string, key: string): string {
  return contentId("ep", [client, key], 16);
}

/** Some providers only number their calls (`call_0`). `qualifier` tells those apart, and is the same in a fork's copy. */
function uniqueId(id: string, qualifier: string | number): string {
  return /[a-z\d]{16}|[a-f\d]{8}-[a-f\d-]{27}/i.test(id) ? id : `${id}@${qualifier}`;
}

function tokenCount(figure: number): number {
  return figure > 0 && figure < 2 ** 32 ? Math.round(figure) : 0;
}

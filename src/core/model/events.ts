import type { CallRequest, CallResult } from "./call.js";
import type { Reply } from "./episode.js";
import type { ShellName } from "./shells.js";

/** Whose conversation the events that follow belong to. */
export interface Thread {
  /** For a subagent, its parent's. While it is null, each episode is a session of its own. */
  readonly session: string | null;
  readonly subagent: string | null;
  readonly directory: string | null;
  readonly branch: string | null;
  /** Tells apart the conversations that one file interleaves, where `subagent` does not. */
  readonly lane?: string;
  /**
   * Decides whose a turn is when forks hold copies of it: the earliest wins. It is when the session was created, or 0
   * where a copy names `session` as its origin. By default, the turn's own time.
   */
  readonly heldSince?: number | null;
}

/** What every client's records are turned into. Text in an event is raw: harvest redacts it. */
export type TranscriptEvent = Happening & {
  /** In milliseconds since 1970. By default the record's own `timestamp`, else the time of the event before. */
  readonly at?: number | null;
};

/** Output that is costly to get can be left as a function. That is called at once, and only if the output matters. */
export type LazyResult = Omit<CallResult, "output"> & { readonly output: string | (() => string) };

/** A call as a reader finds it. It names a `shell` only if that is stated for this one call, or by its tool. */
export type RecordedRequest = CallRequest & { readonly shell?: ShellName | null };

type Happening =
  | { readonly type: "thread"; readonly thread: Thread }
  /**
   * `key` is the same wherever a fork copies this prompt, and differs between prompts. To repeat a key is to amend
   * that prompt: an empty text leaves the known one, and a session or a directory that was not known is filled in.
   */
  | { readonly type: "prompt"; readonly key: string; readonly text: string }
  /** The shell in which the session's commands run from here on. */
  | { readonly type: "shell"; readonly shell: ShellName }
  /** May be repeated under one id. The largest figures count. */
  | ({ readonly type: "reply" } & Omit<Reply, "agent" | "episode">)
  /**
   * Calls with the same `id` are copies of one call. A short id, such as `call_0`, is told from its namesakes by its
   * time; where that will not do, `scope` is what the id is unique within.
   */
  | ({
      readonly type: "call";
      readonly id: string;
      readonly scope?: string;
      readonly reply: string | null;
    } & RecordedRequest)
  /**
   * A hook has replaced a call that is waiting for its result, and `request` is what ran instead. Null if the
   * transcript does not say what that was.
   */
  | {
      readonly type: "rewrite";
      readonly call: string;
      readonly request: (Pick<CallRequest, "input"> & Partial<Pick<CallRequest, "kind">>) | null;
    }
  /** Output from a command that is still running. */
  | { readonly type: "output"; readonly call: string; readonly output: string }
  /** May come before its call. Only the first result after a call counts. */
  | ({ readonly type: "result"; readonly call: string; readonly shell?: ShellName | null } & LazyResult)
  | { readonly type: "interrupt" }
  /** A kind of record that the reader neither uses nor knows to be bookkeeping. The client's format may have changed. */
  | { readonly type: "unknown"; readonly recordType: string };

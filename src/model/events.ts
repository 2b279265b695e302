import type { CallRequest, CallResult } from "./call.js";
import type { Reply } from "./episode.js";

/** Whose conversation the events that follow belong to. */
export interface Thread {
  readonly session: string;
  readonly subagent: string | null;
  readonly directory: string | null;
  readonly branch: string | null;
}

/** What every client's records are turned into. Text in an event is raw: harvest redacts it. */
export type TranscriptEvent =
  | { readonly type: "thread"; readonly thread: Thread }
  /** `key` is the same wherever a fork copies this prompt, and differs between prompts. */
  | { readonly type: "prompt"; readonly key: string; readonly text: string }
  | ({ readonly type: "reply" } & Omit<Reply, "agent" | "episode">)
  | ({ readonly type: "call"; readonly id: string; readonly reply: string | null } & CallRequest)
  /** Output from a command that is still running. */
  | { readonly type: "output"; readonly call: string; readonly output: string }
  /** May come before its call. Only the first result of a call counts. */
  | ({ readonly type: "result"; readonly call: string } & CallResult)
  | { readonly type: "interrupt" };

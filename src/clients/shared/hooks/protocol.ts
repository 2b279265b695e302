import type { CallResult } from "../../../core/model/call.js";
import type { JsonObject } from "../../../core/model/json.js";
import type { Machine } from "../../../core/model/machine.js";

/** The events that we register, by Claude Code's names. `PostToolUse` doubles our cost, so it is only for advice. */
export type HookEvent =
  | "PreToolUse"
  | "PostToolUse"
  | "PostToolUseFailure"
  | "UserPromptSubmit"
  | "Stop"
  | "SessionStart"
  | "SubagentStart"
  | "SessionEnd";

type EventNames = { readonly [Event in HookEvent]?: string };

/**
 * How a client's hooks differ from Claude Code's, whose layout of settings and fields of payloads they must share. A
 * client exports this as `HOOKS` from its `hooks.ts`. That is the only file of its folder that the build puts into the
 * hook program, so it must import nothing large.
 */
export interface HookProtocol {
  /** The file in the config folder that registers hooks. */
  readonly file: string;
  /** How its parser of that file differs from one for JSON with an optional byte-order mark. */
  readonly allowsComments?: true;
  readonly refusesByteOrderMark?: true;
  /** On Windows it gives a hook's command to PowerShell, and not to a POSIX shell. */
  readonly usesPowerShell?: true;
  /** Tells the hook which client is calling. It never changes, because Codex trusts a hook by its command line. */
  readonly argument: string;
  /** The client's name for each event that it has. Guards need `PreToolUse`. */
  readonly events: EventNames & { readonly PreToolUse: string };
  /** The further events that advice after a failure needs. */
  readonly adviceEvents: EventNames;
  readonly shellTool: string;
  /** The field of that tool's input that names a directory for the command, if it has one. */
  readonly directoryField?: string;
  /** Whether a hook is told the directory that the command will run in, and not just the session's. */
  readonly seesDirectory: boolean;
  /** When the client runs commands without its tool hooks, as the end of a sentence. Absent if it never does. */
  readonly skipsToolHooks?: string;
  /** The events at which a field trial's note must be added, for the model to have it all through the session. */
  readonly notesAt: readonly HookEvent[];
  /** What to tell the user once the hook is installed. */
  readonly nextStep: string;
  /** The time limit of our entry, in the client's own unit. */
  timeoutFor(event: HookEvent): number;
  /** The reply that stops a call. */
  deny(reason: string): JsonObject;
  /** The report of a shell call's result, from the payload of an event after that call. */
  reportIn(payload: JsonObject): unknown;
  /** The session that a transcript is a fork of, if it says. `headOf` gives the start of a file. */
  parentOf(transcript: string, headOf: (path: string) => string): string | null;
  /** Why the client would skip our entries although they are registered. The hook program never asks. */
  findObstacle?(registered: RegisteredHooks): HookObstacle | null;
}

/** The protocol, and what is too large for the hook program. */
export interface ClientHooks extends HookProtocol {
  /** Parses what `reportIn` gives. Without this, or on null, the report is taken for the command's bare output. */
  readReport?(report: string): CallResult | null;
}

export function eventsOf({ events }: HookProtocol): [event: HookEvent, name: string][] {
  return Object.entries(events).filter(([, name]) => name !== undefined) as [HookEvent, string][];
}

export function withAdvice(protocol: HookProtocol): HookProtocol {
  return { ...protocol, events: { ...protocol.events, ...protocol.adviceEvents } };
}

/** For events that the client calls by the same names as we do. */
export function namedAlike<Event extends HookEvent>(...events: Event[]): Record<Event, string> {
  return Object.fromEntries(events.map((event): [Event, string] => [event, event])) as Record<Event, string>;
}

/** The reply that stops a call, in the form that Claude Code and Codex share. */
export function denyPermission(permissionDecisionReason: string): JsonObject {
  return { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason } };
}

/** Our entries in one client's settings. */
export interface RegisteredHooks {
  readonly machine: Machine;
  /** The file, as the client names it and with links resolved. */
  readonly paths: readonly string[];
  readonly settings: JsonObject;
  readonly entries: readonly HookEntry[];
}

export interface HookEntry {
  /** As the client names it. */
  readonly event: string;
  readonly position: readonly [group: number, hook: number];
  readonly matcher: unknown;
  readonly command: string;
  readonly timeout: unknown;
  /** The JSON path to remove in order to uninstall it: its whole group, if that holds nothing else. */
  readonly place: (string | number)[];
}

export interface HookObstacle {
  readonly message: string;
  readonly remedy: string;
}

export function turnedOffBy(setting: string): HookObstacle {
  return { message: "The client's settings turn it off.", remedy: `Change \`${setting}\` there.` };
}

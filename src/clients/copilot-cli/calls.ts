import type { CallRequest, CallResult, Excuse, ToolKind } from "../../core/model/call.js";
import type { RecordedRequest, TranscriptEvent } from "../../core/model/events.js";
import { contentId } from "../../core/model/hash.js";
import { asNumber, asObject, asString, type JsonObject } from "../../core/model/json.js";
import { shellNamed } from "../../core/model/shells.js";
import { EMPTY_RESULT } from "../shared/transcripts/format.js";
import { patchedFile } from "../shared/transcripts/tool-arguments.js";
import { excuseIn, GAVE_UP_WAITING } from "./errors.js";

const MAX_OPEN = 100;
const SHELL_FOLLOW_UP = /^(read|write|stop)_(?:bash|powershell)$/;

/** A call that has no result yet. */
export interface OpenCall {
  readonly id: string;
  /** `poll` and `stop` address a command that an earlier call started. */
  readonly role: "command" | "poll" | "stop" | "other";
  /** The shell that it addresses, or that its command is still running in. Hashed, because the model may name it. */
  shell: string | null;
  awaited: boolean;
  /** From a notification, which comes without the output. */
  exitCode: number | null;
}

/** Joins calls to their results. A slow command's result comes through later calls, or in a notification. */
export class OpenCalls {
  /** `open` is part of the reader's state, and is changed in place. */
  constructor(private readonly open: OpenCall[]) {}

  start(id: string, { tool, kind }: CallRequest, rawArguments: unknown): void {
    const verb = SHELL_FOLLOW_UP.exec(tool)?.[1];
    const { shellId, sessionId } = asObject(rawArguments);
    const role = kind === "shell" ? "command" : verb === undefined ? "other" : verb === "stop" ? "stop" : "poll";
    const shell = verb === undefined ? null : shellKey(asString(shellId ?? sessionId));
    this.open.push({ id, role, shell, awaited: false, exitCode: null });
    if (this.open.length > MAX_OPEN) this.open.shift();
  }

  *complete(completion: JsonObject): Iterable<TranscriptEvent> {
    const call = this.open.findLast(({ id }) => id === completion.toolCallId);
    if (!call) return;
    if (completion.success === false) return yield this.close(call, decodeFailure(completion));
    if (call.role === "command") return yield this.advance(call, completion);
    const command = call.shell === null ? undefined : this.commandIn(call.shell);
    if (command) yield call.role === "stop" ? this.stop(command) : this.advance(command, completion);
    yield this.close(call, { output: textOf(completion) });
  }

  noteExit(shell: string | null, exitCode: number | null): void {
    const command = this.commandIn(shellKey(shell));
    // A command that is being stopped may be announced as a success.
    const isStopping = this.open.some((call) => call.role === "stop" && call.shell === command?.shell);
    if (command && !isStopping) command.exitCode = exitCode;
  }

  *excuse(id: string | null, excuse: Excuse): Iterable<TranscriptEvent> {
    const call = this.open.findLast((each) => each.id === id);
    if (call) yield this.close(call, { excuse });
  }

  /** A command in the background outlives an interrupt. */
  interrupt(): TranscriptEvent[] {
    const inFlight = this.open.filter(({ role, shell }) => role !== "command" || shell === null);
    return inFlight.map((call) => this.close(call, { excuse: "interrupted" }));
  }

  /** For commands that are known to have ended, once it is clear that the agent will not ask for their output. */
  closeExited(): TranscriptEvent[] {
    return this.open.filter(({ exitCode }) => exitCode !== null).map((call) => this.close(call, {}));
  }

  /** Shells end with the client, and its next run uses their ids again. */
  forget(): void {
    this.open.length = 0;
  }

  private commandIn(shell: string): OpenCall | undefined {
    return this.open.findLast((call) => call.role === "command" && call.shell === shell);
  }

  private advance(command: OpenCall, completion: JsonObject): TranscriptEvent {
    const { output, exitCode, running } = decodeShellReport(completion);
    if (exitCode !== null) return this.close(command, { output, exitCode });
    if (command.shell === null) {
      if (!running) return this.close(command, { output });
      command.shell = shellKey(running.shell);
      command.awaited = running.awaited;
    }
    return { type: "output", call: command.id, output };
  }

  /** To stop a server that was started in the background is routine. To give up on a command is a time-out. */
  private stop(command: OpenCall): TranscriptEvent {
    const gaveUp = command.awaited && command.exitCode === null;
    return this.close(command, gaveUp ? { output: `\n${GAVE_UP_WAITING}`, flagged: true } : {});
  }

  private close(call: OpenCall, result: Partial<CallResult>): TranscriptEvent {
    this.open.splice(this.open.indexOf(call), 1);
    return { type: "result", call: call.id, ...EMPTY_RESULT, exitCode: call.exitCode, ...result };
  }
}

function shellKey(shell: string | null): string {
  return contentId("shell", shell);
}

const TOOL_KINDS = new Map<string, ToolKind>([
  ["bash", "shell"],
  ["powershell", "shell"],
  ["view", "read"],
  ["create", "edit"],
  ["edit", "edit"],
  ["str_replace", "edit"],
  ["insert", "edit"],
  ["apply_patch", "edit"],
  ["grep", "search"],
  ["rg", "search"],
  ["glob", "search"],
  ["ask_user", "ask"],
  ["exit_plan_mode", "ask"],
]);

const EXITED = /^<(?:.* )?(?:completed|exited) with exit code (-?\d+)>$/;
const STILL_RUNNING = /^<command with \w+: (\S+) is still running/;
const IN_BACKGROUND = /^<command started in background with \w+: (\S+)>$/;

/** What the last line of a shell tool's result says about its command. */
interface ShellReport {
  readonly output: string;
  readonly exitCode: number | null;
  /** The shell in which the command goes on, and whether the agent meant to wait for its end. */
  readonly running: { readonly shell: string; readonly awaited: boolean } | null;
}

/** A patch is given as plain text, in place of the arguments. */
export function decodeRequest(tool: string, rawArguments: unknown, directory: string | null): RecordedRequest {
  const { command, pattern, path, url, skill, input } = asObject(rawArguments);
  // One early tool did every job on files, and its `command` says which.
  const kind = TOOL_KINDS.get(tool === "str_replace_editor" ? (asString(command) ?? "") : tool) ?? "other";
  const subject = asString(kind === "shell" ? command : (pattern ?? path ?? url ?? skill));
  return {
    tool,
    kind,
    input: subject ?? patchedFile(asString(input ?? rawArguments) ?? ""),
    directory,
    shell: shellNamed(tool),
  };
}

function decodeFailure(completion: JsonObject): CallResult {
  const { code, message } = asObject(completion.error);
  const output = asString(message) ?? textOf(completion);
  return { output, exitCode: null, flagged: true, excuse: excuseIn(code, output) };
}

function textOf(completion: JsonObject): string {
  return asString(asObject(completion.result).content) ?? "";
}

/** `success` says nothing about a command. */
function decodeShellReport(completion: JsonObject): ShellReport {
  const text = textOf(completion).trimEnd();
  const start = text.lastIndexOf("\n") + 1;
  const trailer = text.slice(start);
  const [code, awaited, background] = [EXITED, STILL_RUNNING, IN_BACKGROUND].map((each) => each.exec(trailer)?.[1]);
  const shell = awaited ?? background;
  return {
    output: (code ?? shell) === undefined ? text : text.slice(0, start),
    exitCode: asNumber(asObject(completion.shellExecution).exitCode) ?? (code === undefined ? null : Number(code)),
    running: shell === undefined ? null : { shell, awaited: awaited !== undefined },
  };
}

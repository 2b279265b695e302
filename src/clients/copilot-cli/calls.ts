import type { CallRequest, CallResult, Excuse } from "../../core/model/call.js";
import type { TranscriptEvent } from "../../core/model/events.js";
import { contentId } from "../../core/model/hash.js";
import { asObject, asString, type JsonObject } from "../../core/model/json.js";
import { GAVE_UP_WAITING } from "./errors.js";
import { decodeFailure, decodeShellReport, textOf } from "./tool.js";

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
    return {
      type: "result",
      call: call.id,
      output: "",
      exitCode: call.exitCode,
      flagged: false,
      excuse: null,
      ...result,
    };
  }
}

function shellKey(shell: string | null): string {
  return contentId("shell", shell);
}

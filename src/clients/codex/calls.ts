import { unescape as unescapePath } from "node:querystring";
import type { CallResult } from "../../core/model/call.js";
import type { TranscriptEvent } from "../../core/model/events.js";
import { contentId } from "../../core/model/hash.js";
import { asNumber, asObject, asString, type JsonObject } from "../../core/model/json.js";
import { decodeOutput, handleOf, NO_OUTPUT, printedPerStep, printedResult, type ToolOutput } from "./output.js";
import { commandLineOf, type DecodedRequest, shellIn, type ToolRequest } from "./request.js";

export interface OpenCall {
  readonly id: string;
  /** For a command in a script, a hash by which the record of its execution finds it. */
  readonly command: string | null;
  readonly polls: string | null;
  /** How many of its steps are calls of their own. */
  readonly steps: number;
  readonly readsExitCode: boolean;
  /** The handle of its process or cell, once it has returned while still running. */
  running: string | null;
  /** The length of the output that it has given so far. */
  delivered: number;
  /** The agent has typed Ctrl-C into it. */
  stopped: boolean;
  /** Another record than its output has said that it failed. */
  flagged: boolean;
  /** It is a script's one command, and a command that no call asked for has ended while it waited. */
  mayBeReplaced: boolean;
}

/** Calls that never get a result would otherwise pile up. */
const MAX_OPEN_CALLS = 200;
const TIMED_OUT = 124;

/** Joins results to calls. A slow command's result often arrives as the answer to a later call, which polls it. */
export class OpenCalls {
  /** `open` is part of the reader's saved state, and is changed in place. */
  constructor(private readonly open: OpenCall[]) {}

  *start(id: string, reply: string, { request, steps, readsExitCode }: DecodedRequest): Iterable<TranscriptEvent> {
    const begin = (callId: string, { polls, stops, ...asked }: ToolRequest, stepCount: number): TranscriptEvent => {
      const command = request.tool === "exec" && asked.kind === "shell" ? contentId("command", asked.input) : null;
      const progress = { running: null, delivered: 0, stopped: false, flagged: false, mayBeReplaced: false };
      this.open.push({ id: callId, command, polls, steps: stepCount, readsExitCode, ...progress });
      if (this.open.length > MAX_OPEN_CALLS) this.open.shift();
      const polled = stops ? this.runningAs(polls) : undefined;
      if (polled) polled.stopped = true;
      return { type: "call", id: callId, reply, ...asked };
    };
    yield begin(id, request, steps.length);
    for (const [index, step] of steps.entries()) yield begin(stepId(id, index), step, 0);
  }

  /** Takes the output that the model was given for a call. */
  *answer(payload: JsonObject): Iterable<TranscriptEvent> {
    const call = this.find(payload.call_id);
    if (!call) return;
    const output = decodeOutput(payload.output);
    const hasEnded = output.running === null && !printedResult(output.printed ?? [], false).running;
    if (!call.mayBeReplaced || !hasEnded) return yield* this.settle(call, output);
    // Its own command has left no record, so a hook ran the other in its place. That one is a call already.
    yield { type: "rewrite", call: call.id, request: { kind: "other", input: null } };
    yield this.close(call, { ...NO_OUTPUT, exitCode: 0 });
  }

  /** An MCP tool's failure is not marked on its output, but on a record that comes before it. */
  flagIfFailed(record: JsonObject): void {
    const { Ok, Err } = asObject(record.result);
    const call = this.find(record.call_id ?? record.id);
    if (call && (Err !== undefined || asObject(Ok).isError === true || record.status === "failed")) call.flagged = true;
  }

  /** Takes the record of a command's end, which some versions write even if the model never asks how it ended. */
  *finishCommand(record: JsonObject, reply: string): Iterable<TranscriptEvent> {
    const [id, input] = [asString(record.call_id ?? record.id), commandLineOf(record.command)];
    // An interaction is the end of a poll, and not of the command.
    if (id === null || input === null || record.source === "unified_exec_interaction") return;
    const exitCode = asNumber(record.exit_code);
    const isInScript = id.startsWith("exec-");
    const command = contentId("command", input);
    const call =
      this.find(id) ??
      this.runningAs(handleOf("process", record.process_id)) ??
      (isInScript ? this.open.findLast((open) => open.command === command) : undefined);
    // Codex gives -1 to a command that it stopped on leaving, and to one that never started, whose output says why.
    if (exitCode === -1 && call && !call.running) return;

    const excuse = record.status === "declined" ? "declined" : exitCode === -1 ? "interrupted" : null;
    // Only the formatted output says that the time ran out.
    const output = (exitCode === TIMED_OUT && asString(record.formatted_output)) || asString(record.aggregated_output);
    const result = { output: output?.slice(call?.delivered) ?? "", exitCode, flagged: false, excuse } as const;
    const shell = shellIn(record.command);
    if (call) {
      // A hook may have changed it. Codex itself adds to what it gives PowerShell.
      if (shell?.endsWith("sh")) yield { type: "rewrite", call: call.id, request: { input } };
      yield { ...this.close(call, result), shell };
    } else if (isInScript) {
      // One of several commands in a script. It has no call of its own, so this record stands for one.
      const directory = unescapePath(asString(record.cwd) ?? "").replace(/^file:\/\//, "") || null;
      yield { type: "call", id, reply, tool: "exec_command", kind: "shell", input, directory, shell };
      yield { type: "result", call: id, ...result };
      const waiting = this.open.at(-1);
      if (waiting?.command && !waiting.running) waiting.mayBeReplaced = true;
    }
  }

  private *settle(call: OpenCall, output: ToolOutput): Iterable<TranscriptEvent> {
    // A script that outlasts its own wait is continued by a `wait`, even if the script is itself a poll.
    if (output.running?.startsWith("cell") && !call.polls?.startsWith("cell")) return yield this.hold(call, output);
    if (call.polls?.startsWith("cell")) return yield* this.deliver(call, output);
    if (call.steps > 0) yield* this.settleSteps(call, output);
    const result = output.printed && call.steps === 0 ? printedResult(output.printed, call.readsExitCode) : output;
    if (call.polls !== null && !result.flagged) yield* this.deliver(call, result);
    else yield result.running ? this.hold(call, result) : this.close(call, result);
  }

  /** Passes a poll's output on to the call whose process it polled. */
  private *deliver(poll: OpenCall, output: ToolOutput): Iterable<TranscriptEvent> {
    const owner = this.runningAs(poll.polls);
    if (output.excuse || (output.flagged && !owner)) return yield this.close(poll, output);
    yield this.close(poll, { ...NO_OUTPUT, exitCode: 0 });
    if (!owner) return;
    // A script may print a poll's output alone, which leaves open whether the process has ended.
    const isUndecided = poll.polls?.startsWith("process") && output.exitCode === null;
    yield* this.settle(owner, isUndecided ? { ...output, running: poll.polls } : output);
  }

  private *settleSteps(script: OpenCall, { printed = [], excuse }: ToolOutput): Iterable<TranscriptEvent> {
    const texts = printedPerStep(printed, script.steps);
    for (let index = 0; index < script.steps; index++) {
      const [step, text] = [this.find(stepId(script.id, index)), texts[index]];
      if (!step) continue;
      if (text !== undefined) yield* this.settle(step, { ...NO_OUTPUT, printed: [text] });
      else if (excuse) yield this.close(step, { ...NO_OUTPUT, excuse: "cancelled" });
    }
  }

  private hold(call: OpenCall, { running, output }: ToolOutput): TranscriptEvent {
    call.running = running;
    call.delivered += output.length;
    return { type: "output", call: call.id, output };
  }

  private close(
    call: OpenCall,
    { output, exitCode, flagged, excuse }: CallResult,
  ): TranscriptEvent & { type: "result" } {
    this.open.splice(this.open.indexOf(call), 1);
    const wasStopped = call.stopped && exitCode !== 0;
    const verdict = { flagged: flagged || call.flagged, excuse: wasStopped ? ("interrupted" as const) : excuse };
    return { type: "result", call: call.id, output, exitCode, ...verdict };
  }

  private find(id: unknown): OpenCall | undefined {
    return this.open.findLast((open) => open.id === id);
  }

  private runningAs(handle: string | null): OpenCall | undefined {
    return handle === null ? undefined : this.open.findLast((open) => open.running === handle);
  }
}

function stepId(script: string, index: number): string {
  return `${script}#${index + 1}`;
}

import type { Call, CallResult } from "../../core/model/call.js";
import { stopMessage } from "../../core/model/guard-message.js";
import type { Move, RunCall } from "../../core/model/run.js";
import { safeExcerpt } from "../../core/redact/excerpt.js";
import { guardStops } from "../../core/shell/guard.js";
import { parseCommandLine } from "../../core/shell/parse.js";
import { labelCall } from "../../diagnose/label/call.js";
import { TIMED_OUT } from "../../platform/sandbox/limits.js";
import { exceededLimit, type SandboxOutcome } from "../../platform/sandbox/sandbox.js";
import { runCallsOf } from "./calls.js";
import type { DriverContext } from "./driver.js";

const KEPT_INPUT = 16_000;
export const KEPT_OUTPUT = 2_000;
const STEP_TIMEOUT_MS = 120_000;

/** The sandbox failed under a step. The run is then `crashed`, whichever driver was at work. */
export class SandboxFailure extends Error {}

export interface StepResult {
  /** Null if a guard stopped the command. */
  readonly exitCode: number | null;
  readonly output: string;
}

/** A command that goes past a limit has failed, as under `timeout`. Throws a `SandboxFailure` if the sandbox has. */
export function stepResultOf(outcome: SandboxOutcome): StepResult & { readonly exitCode: number } {
  if (outcome.ran) return { exitCode: outcome.exitCode, output: outcome.output };
  if (exceededLimit(outcome)) return { exitCode: TIMED_OUT, output: `Stopped: ${outcome.reason}.` };
  throw new SandboxFailure(outcome.reason);
}

/** Runs and labels the commands of a driver whose agent gives one at a time. It enforces guards as the hook would. */
export class Steps {
  private readonly taken: Call[] = [];
  private readonly replyTokens = new Map<string, number>();
  private readonly stopped = new Set<string>();
  private readonly deadline: number;

  constructor(private readonly context: DriverContext) {
    this.deadline = Date.now() + context.job.limits.timeoutMs;
  }

  /** Whether the run has used up its time or its turns. */
  get isCutOff(): boolean {
    const { after = [], limits } = this.context.job;
    return Date.now() >= this.deadline || after.length + this.taken.length >= limits.turns;
  }

  /** `tokens` are those of the reply that asked for it. Throws a `SandboxFailure`. */
  async take(move: Move, tokens = 0): Promise<StepResult> {
    const startedAt = Date.now();
    const result = this.refusal(move.command) ?? move.recorded ?? (await this.execute(move.command));
    this.replyTokens.set(String(this.taken.length), tokens);
    this.record(move.command, { ...result, flagged: result.exitCode !== 0, excuse: null }, startedAt);
    return result;
  }

  get calls(): RunCall[] {
    return runCallsOf(this.taken, this.context.workspace.root, this.replyTokens);
  }

  /** As in the hook, a command that was stopped once is let through when the agent insists. */
  private refusal(command: string): StepResult | null {
    const { job, workspace } = this.context;
    const site = { directory: workspace.directory, project: workspace.root };
    const guard = job.delivery.guards.find(({ correction }) => guardStops(correction, parseCommandLine(command), site));
    if (!guard || this.stopped.has(command)) return null;
    this.stopped.add(command);
    return { exitCode: null, output: stopMessage(guard.cluster, guard.advice) };
  }

  private async execute(command: string): Promise<StepResult> {
    const timeoutMs = Math.max(Math.min(this.deadline - Date.now(), STEP_TIMEOUT_MS), 1);
    return stepResultOf(await this.context.workspace.step({ command, timeoutMs }));
  }

  private record(command: string, result: CallResult, startedAt: number): void {
    const { job, workspace, rules } = this.context;
    const input = safeExcerpt(command, KEPT_INPUT);
    const request = { tool: "shell", kind: "shell", input, directory: workspace.directory } as const;
    const id = String(this.taken.length);
    this.taken.push({
      ...request,
      ...labelCall(request, result, [], rules),
      id,
      clientId: id,
      agent: job.agent.driver,
      episode: job.task.id,
      position: this.taken.length,
      reply: id,
      startedAt,
      endedAt: Date.now(),
      verbatim: input === command,
      shell: null,
      excuse: null,
      declinedBy: null,
      exitCode: result.exitCode,
      // Kept also for a step that worked: an agent that goes on from it must see what it saw.
      output: safeExcerpt(result.output, KEPT_OUTPUT),
    });
  }
}

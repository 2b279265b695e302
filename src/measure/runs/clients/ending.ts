import { FlywheelError } from "../../../core/model/errors.js";
import { type Crash, OUT_OF_MONEY } from "../../../core/model/run.js";
import { safeExcerpt } from "../../../core/redact/excerpt.js";
import type { SandboxOutcome } from "../../../platform/sandbox/sandbox.js";
import { exceededLimit } from "../../../platform/sandbox/sandbox.js";
import type { Gateway } from "../gateway/gateway.js";
import { KEY_VARIABLE } from "../gateway/upstream.js";

export const HELD_UP = "its time ran out after it had waited for money that other runs had reserved";

const MAX_ERROR_LENGTH = 500;
/** How a shell says that it found no such program, or could not start it. */
const NOT_STARTED = [126, 127];
/** The key may not use this model, or there is no such model or path. */
const NOT_SERVED = [403, 404];

export type RunEnd = { readonly status: "finished" | "cut_off" } | Crash;

interface EndedRun {
  readonly name: string;
  readonly outcome: SandboxOutcome;
  readonly gateway: Pick<Gateway, "stop" | "latest" | "meter">;
  readonly timeoutMs: number;
}

/** How a run ended. An end that the agent caused counts as a result. One that the harness caused is a crash. */
export function endingOf({ name, outcome, gateway: { stop, latest, meter }, timeoutMs }: EndedRun): RunEnd {
  const crashed = (reason: string): RunEnd => ({ status: "crashed", reason });
  if (stop instanceof FlywheelError) throw stop;
  if (stop === "dollars") return OUT_OF_MONEY;
  if (stop === "turns") return { status: "cut_off" };
  if (!outcome.ran && !exceededLimit(outcome)) return crashed(outcome.reason);
  if (latest?.trouble) {
    if (meter.replies > 0 || !NOT_SERVED.includes(latest.status ?? 0)) return crashed(latest.trouble);
    throw new FlywheelError("unavailable", latest.trouble, `Check --agent-model, --agent-url and ${KEY_VARIABLE}.`);
  }
  if (!outcome.ran) {
    if (meter.wasHeldUp) return crashed(HELD_UP);
    const silentMs = latest?.abandonedAfterMs ?? 0;
    const hasStalled = silentMs > timeoutMs / 2 || (latest !== null && meter.replies === 0);
    return hasStalled ? crashed("the model's endpoint stopped answering") : { status: "cut_off" };
  }
  if (outcome.exitCode === 0) return { status: "finished" };
  const said = safeExcerpt(outcome.output.trim(), MAX_ERROR_LENGTH);
  if (latest === null && NOT_STARTED.includes(outcome.exitCode)) {
    const remedy = "The sandbox shows only the workspace, the system's folders and the programs on the PATH.";
    throw new FlywheelError("unavailable", `${name} did not start in the sandbox: ${said}`, remedy);
  }
  return crashed(`${name} exited with ${outcome.exitCode}: ${said}`);
}

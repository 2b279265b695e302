import * as v from "valibot";
import { FlywheelError } from "../../../core/model/errors.js";
import { contentId } from "../../../core/model/hash.js";
import type { Rule } from "../../../core/model/rule.js";
import { NO_TOKENS, type RunJob, type RunResult, runIdOf, type Usage } from "../../../core/model/run.js";
import { LABEL_VERSION } from "../../../diagnose/label/version.js";
import { RULE } from "../../../platform/config/schema.js";
import { withoutCredentials } from "./credentials.js";
import { AMOUNT, JOB, RESULT, USAGE } from "./schemas.js";

/** Both ends must have the same labeller, or their failures would fall into different clusters. */
const FORMAT = `2.${LABEL_VERSION}`;
const SAME_RELEASE = "Run the same release of Flywheel on every machine.";

export const NO_USAGE: Usage = { tokens: NO_TOKENS, usd: 0, seconds: 0 };

/** What a coordinator sends to a worker. */
export interface JobMessage {
  readonly job: RunJob;
  /** The coordinator's own labelling rules. */
  readonly rules: readonly Rule[];
}

export type WorkerReply = {
  /** What the attempt spent of its allocation. Absent if that is not known. */
  readonly drawn?: number;
} & (
  | { readonly kind: "result"; readonly result: RunResult }
  /** The worker could not finish the job, and another may. */
  | { readonly kind: "returned"; readonly reason: string; readonly usage: Usage }
  /** No job like this one can run on that worker. */
  | { readonly kind: "refused"; readonly worker: string; readonly message: string; readonly remedy: string }
);

const JOB_MESSAGE = v.strictObject({
  format: v.literal(FORMAT, "it is from another release"),
  job: JOB,
  rules: v.array(RULE),
});

const drawn = v.optional(AMOUNT);

const REPLY: v.GenericSchema<unknown, WorkerReply> = v.variant("kind", [
  v.object({ kind: v.literal("result"), result: RESULT, drawn }),
  v.object({ kind: v.literal("returned"), reason: v.string(), usage: USAGE, drawn }),
  v.object({ kind: v.literal("refused"), worker: v.string(), message: v.string(), remedy: v.string(), drawn }),
]);

/** The id is a hash of the job, so a restarted coordinator finds what it had asked for. */
export function encodeJob({ job, rules }: JobMessage): { id: string; text: string } {
  const serialised = rules.map(({ patterns, command, ...rest }) => ({
    ...rest,
    pattern: patterns[0]?.source,
    command: command?.source,
  }));
  const id = contentId("order", [FORMAT, runIdOf(job), serialised], 24);
  return { id, text: JSON.stringify({ format: FORMAT, job: withoutCredentials(job), rules: serialised }) };
}

export function decodeJob(text: string): JobMessage {
  const { job, rules } = parsed("job", v.pipe(v.string(), v.parseJson(), JOB_MESSAGE), text);
  return { job, rules };
}

export function readReply(value: unknown): WorkerReply {
  return parsed("worker's reply", REPLY, value);
}

/** For a job that was never begun. */
export function unstarted(reason: string): WorkerReply {
  return { kind: "returned", reason, usage: NO_USAGE, drawn: 0 };
}

export function crashed(reason: string, usage: Usage = NO_USAGE): RunResult {
  return { status: "crashed", reason, usage };
}

function parsed<Output>(
  what: string,
  schema: v.BaseSchema<unknown, Output, v.BaseIssue<unknown>>,
  value: unknown,
): Output {
  const { success, output, issues } = v.safeParse(schema, value, { abortEarly: true });
  if (success) return output;
  const place = v.getDotPath(issues[0]);
  const message = `The ${what} is not valid${place ? ` at ${place}` : ""}: ${issues[0].message.slice(0, 200)}.`;
  throw new FlywheelError("bad_input", message, SAME_RELEASE);
}

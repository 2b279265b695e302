import * as v from "valibot";
import { FlywheelError } from "../../../core/model/errors.js";
import { contentId } from "../../../core/model/hash.js";
import type { Rule } from "../../../core/model/rule.js";
import { NO_TOKENS, type RunJob, type RunResult, runIdOf, type Usage } from "../../../core/model/run.js";
import { LABEL_VERSION } from "../../../diagnose/label/version.js";
import { RULE } from "../../../platform/config/rules.js";
import { withoutCredentials } from "./credentials.js";
import { AMOUNT, JOB, RESULT, USAGE } from "./schemas.js";

/** Both ends must label alike, or their failures would fall into different clusters. */
const FORMAT = `2.${LABEL_VERSION}`;
const SAME_RELEASE = "Run the same release of Flywheel on every machine.";

export const NO_USAGE: Usage = { tokens: NO_TOKENS, usd: 0, seconds: 0 };

/** What a coordinator asks of a worker. */
export interface Order {
  readonly job: RunJob;
  /** The coordinator's own labelling rules. */
  readonly rules: readonly Rule[];
}

export type Reply = {
  /** What the attempt took from its share of the budget. Absent if that is not known. */
  readonly drawn?: number;
} & (
  | { readonly kind: "result"; readonly result: RunResult }
  /** The worker could not see the job through, and another may. */
  | { readonly kind: "returned"; readonly reason: string; readonly usage: Usage }
  /** No job like this one can run on that worker. */
  | { readonly kind: "refused"; readonly worker: string; readonly message: string; readonly remedy: string }
);

const ORDER = v.strictObject({
  format: v.literal(FORMAT, "it is from another release"),
  job: JOB,
  rules: v.array(RULE),
});

const drawn = v.optional(AMOUNT);

const REPLY: v.GenericSchema<unknown, Reply> = v.variant("kind", [
  v.object({ kind: v.literal("result"), result: RESULT, drawn }),
  v.object({ kind: v.literal("returned"), reason: v.string(), usage: USAGE, drawn }),
  v.object({ kind: v.literal("refused"), worker: v.string(), message: v.string(), remedy: v.string(), drawn }),
]);

/** The same order always has the same id, which is how a restarted coordinator finds what it had asked for. */
export function writeOrder({ job, rules }: Order): { id: string; text: string } {
  const spelt = rules.map(({ patterns, command, ...rest }) => ({
    ...rest,
    pattern: patterns[0]?.source,
    command: command?.source,
  }));
  const id = contentId("order", [FORMAT, runIdOf(job), spelt], 24);
  return { id, text: JSON.stringify({ format: FORMAT, job: withoutCredentials(job), rules: spelt }) };
}

export function readOrder(text: string): Order {
  const { job, rules } = parsed("job", v.pipe(v.string(), v.parseJson(), ORDER), text);
  return { job, rules };
}

export function readReply(value: unknown): Reply {
  return parsed("worker's reply", REPLY, value);
}

/** For a job that was never begun. */
export function unstarted(reason: string): Reply {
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

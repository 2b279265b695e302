import * as v from "valibot";
import { FlywheelError } from "../../../core/model/errors.js";
import { contentId } from "../../../core/model/hash.js";
import type { Rule } from "../../../core/model/rule.js";
import { NO_TOKENS, type RunJob, type RunResult, runIdOf, type Usage } from "../../../core/model/run.js";
import { FAILURE_CLASSES } from "../../../core/model/signature.js";
import { LABEL_VERSION } from "../../../diagnose/label/version.js";
import { RULE } from "../../../platform/config/schema.js";
import { DRIVER_NAMES } from "../driver.js";
import { withoutCredentials } from "./credentials.js";

/** The jobs and replies that go through Redis, and the schemas that check them as they come from another machine. */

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

const LONGEST_RUN_MS = 2 ** 31 - 1;

const TEXT = v.string();
const TEXTS = v.array(TEXT);
const AMOUNT = v.pipe(v.number(), v.minValue(0));
const INNER_PATH = v.pipe(
  TEXT,
  v.check((path) => !/^\/|(?:^|\/)\.\.(?:\/|$)|\0/.test(path), "it must be a path within the workspace"),
);
const FILES = v.array(v.strictObject({ path: INNER_PATH, text: TEXT }));
const TOKENS = v.strictObject({ input: AMOUNT, cached: AMOUNT, output: AMOUNT });
const MOVE = { command: TEXT, recorded: v.optional(v.strictObject({ exitCode: v.number(), output: TEXT })) };

const CORRECTION = v.strictObject({
  command: TEXTS,
  change: v.variant("kind", [
    v.strictObject({ kind: v.literal("prefix"), from: TEXTS, to: TEXTS }),
    v.strictObject({ kind: v.literal("unwrap"), wrapper: TEXT }),
    v.strictObject({ kind: v.literal("flags"), drop: TEXTS, add: TEXTS, after: v.union([AMOUNT, v.literal("end")]) }),
    v.strictObject({ kind: v.literal("variables"), assignments: TEXTS }),
    v.strictObject({ kind: v.literal("source"), script: TEXT }),
    v.strictObject({ kind: v.literal("directory"), from: TEXT, to: TEXT }),
    v.strictObject({ kind: v.literal("quote") }),
  ]),
  place: v.optional(TEXT),
  despite: v.optional(TEXTS),
  partial: v.optional(v.literal(true)),
  jobs: v.optional(TEXTS),
  places: v.optional(TEXTS),
  lacks: v.optional(v.picklist(["program", "permission", "file"])),
});

const FAILURE = v.strictObject({
  cluster: TEXT,
  diagnosis: v.strictObject({
    signature: v.strictObject({ cause: TEXT, program: v.nullable(TEXT), subject: v.nullable(TEXT) }),
    class: v.picklist(FAILURE_CLASSES),
    nature: v.picklist(["friction", "work"]),
    title: TEXT,
  }),
  message: TEXT,
  stopped: v.boolean(),
  recovered: v.boolean(),
  detour: v.strictObject({ calls: v.number(), seconds: v.number(), tokens: v.number() }),
});

const CALLS = v.array(
  v.strictObject({
    tool: TEXT,
    kind: v.picklist(["shell", "read", "edit", "search", "ask", "other"]),
    input: v.nullable(TEXT),
    verbatim: v.boolean(),
    status: v.picklist(["ok", "failed", "excused", "unknown"]),
    exitCode: v.nullable(v.number()),
    output: v.nullable(TEXT),
    failure: v.nullable(FAILURE),
    redo: v.optional(TEXT),
  }),
);

/** A suite's task has further fields. They mean nothing to a run, but are part of the id that seeds it. */
const TASK = v.looseObject({
  id: TEXT,
  prompt: TEXT,
  workspace: v.pipe(TEXT, v.regex(/^sha256:[\da-f]{64}$/, "it must be a content hash")),
  root: v.optional(v.pipe(TEXT, v.regex(/^(?:\/(?!\.\.?(?:\/|$))[^/\0]+)+$/, "it must be a plain absolute path"))),
  directory: v.optional(INNER_PATH),
  dependencies: v.optional(v.array(INNER_PATH)),
  history: v.optional(TEXT),
  check: v.optional(v.strictObject({ command: TEXT, files: FILES })),
  script: v.optional(
    v.array(
      v.strictObject({
        ...MOVE,
        slip: v.optional(v.strictObject({ ...MOVE, chance: AMOUNT, cues: TEXTS, recovers: v.boolean() })),
      }),
    ),
  ),
});

const JOB = v.strictObject({
  experiment: TEXT,
  arm: TEXT,
  repeat: v.number(),
  agent: v.strictObject({
    driver: v.picklist(DRIVER_NAMES),
    model: v.optional(TEXT),
    baseUrl: v.optional(v.pipe(TEXT, v.url("it must be a URL"))),
    command: v.optional(TEXT),
    price: v.optional(TOKENS),
  }),
  task: TASK,
  delivery: v.strictObject({
    files: FILES,
    guards: v.array(v.strictObject({ cluster: TEXT, correction: CORRECTION, advice: TEXT })),
    watchFor: TEXTS,
  }),
  after: v.optional(CALLS),
  concealed: v.optional(TEXTS),
  limits: v.strictObject({
    timeoutMs: v.pipe(v.number(), v.minValue(1), v.maxValue(LONGEST_RUN_MS)),
    turns: AMOUNT,
    usd: v.optional(AMOUNT),
  }),
});

const USAGE = v.strictObject({ tokens: TOKENS, usd: v.nullable(AMOUNT), seconds: AMOUNT });

const RESULT = v.variant("status", [
  v.object({
    status: v.picklist(["finished", "cut_off"]),
    usage: USAGE,
    calls: CALLS,
    seen: TEXTS,
    guarded: v.boolean(),
    check: v.nullable(v.strictObject({ passed: v.boolean(), output: TEXT })),
  }),
  v.object({
    status: v.literal("crashed"),
    usage: USAGE,
    cause: v.optional(v.picklist(["out_of_money", "not_restored"])),
    reason: TEXT,
  }),
]);

// The types in `core/model/run.ts` are the definition: this fails to compile if they have a field, at any depth, that a
// schema lacks. They are not inferred from the schemas, because the library exports them and does not install Valibot.
type AllFields<Shape> = Shape extends object ? { readonly [Key in keyof Shape]-?: AllFields<Shape[Key]> } : Shape;
type Parsed = { job: v.InferOutput<typeof JOB>; result: v.InferOutput<typeof RESULT> };
({}) as AllFields<Parsed> satisfies AllFields<{ job: RunJob; result: RunResult }>;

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

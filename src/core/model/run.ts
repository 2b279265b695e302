import type { CallStatus, Detour, ToolKind } from "./call.js";
import type { GuardRule } from "./correction.js";
import type { Tokens } from "./episode.js";
import { FlywheelError } from "./errors.js";
import { contentId } from "./hash.js";
import type { Diagnosis } from "./signature.js";

/** Filled in by `clients/registry.ts`, so that the list of clients is the one place that names them all. */
// biome-ignore lint/suspicious/noEmptyInterface: it is augmented.
export interface ClientTypes {}

export const OWN_DRIVER_NAMES = ["openai", "command", "fake"] as const;

/** A client's program, such as `claude`, or one of Flywheel's own drivers. */
export type DriverName = ClientTypes["driver"] | (typeof OWN_DRIVER_NAMES)[number];

/** In dollars for a million tokens. */
export type Price = Tokens;

/** The agent under test. It holds no key, so it can be stored and sent to a worker. */
export interface AgentChoice {
  readonly driver: DriverName;
  readonly model?: string;
  /** The model's endpoint, where it is not the vendor's. */
  readonly baseUrl?: string;
  /** The shell command of the `command` driver. */
  readonly command?: string;
  /** Turns tokens into dollars, where neither the client nor a known model gives a price. */
  readonly price?: Price;
}

export interface TextFile {
  /** Relative to the workspace, or to the agent's home folder if it starts with `~/`. */
  readonly path: string;
  readonly text: string;
}

/** Decides whether a task was done. Its files appear only after the agent has finished. Exit code 0 is a pass. */
export interface Check {
  readonly command: string;
  readonly files: readonly TextFile[];
}

/** A command, and optionally what it once gave. With a `recorded` result the simulated agent runs nothing. */
export interface Move {
  readonly command: string;
  readonly recorded?: { readonly exitCode: number; readonly output: string };
}

/** One step of the simulated agent. No real agent is ever shown it. */
export interface ScriptedStep extends Move {
  /** The mistake that it may make in the step's place. */
  readonly slip?: Move & {
    /** How often it is made. A tenth as often when the agent's context holds every cue. */
    readonly chance: number;
    readonly cues: readonly string[];
    /** Whether the agent notices, and then takes the right step as well. */
    readonly recovers: boolean;
  };
}

/** What an agent is asked to do, and where. */
export interface Task {
  readonly id: string;
  readonly prompt: string;
  /** The content hash of the files that the agent starts with. See `Snapshots`. */
  readonly workspace: string;
  /** Where the workspace is shown to the agent, if the sandbox can choose. By default a temporary folder. */
  readonly root?: string;
  /** Where the agent starts, relative to the workspace. */
  readonly directory?: string;
  /** Folders under `root` on this machine, such as `node_modules`, to lay over the workspace. Writes are not kept. */
  readonly dependencies?: readonly string[];
  /** The client's own records of the session so far, to be resumed. They are never stored. */
  readonly history?: string;
  readonly check?: Check;
  readonly script?: readonly ScriptedStep[];
}

/** The files and guards that one arm gives the agent. */
export interface Delivery {
  /** Written over the workspace before the agent starts: an instruction file with the note in it, or a skill. */
  readonly files: readonly TextFile[];
  /** Enforced by our hook. */
  readonly guards: readonly { readonly cluster: string; readonly correction: GuardRule; readonly advice: string }[];
  /** Texts to look for in what the model is sent. The result says which of them were there. */
  readonly watchFor: readonly string[];
}

export const NO_DELIVERY: Delivery = { files: [], guards: [], watchFor: [] };

export interface AgentLimits {
  readonly timeoutMs: number;
  readonly turns: number;
  /** A worker's share of the budget. It depends on what is left, so it is no part of the run's id. */
  readonly usd?: number;
}

/** One run of one agent on one task. It is plain JSON without credentials, and depends on no other job. */
export interface RunJob {
  /** The trial, learning run or search that it belongs to. */
  readonly experiment: string;
  readonly arm: string;
  /** Tells apart runs that are otherwise alike. */
  readonly repeat: number;
  readonly agent: AgentChoice;
  readonly task: Task;
  readonly delivery: Delivery;
  /** Steps that were already taken. They are run again to restore the state, and the agent goes on from there. */
  readonly after?: readonly RunCall[];
  readonly limits: AgentLimits;
  /** Where the planning machine keeps the checks, for `blame` and workers to hide as well. No part of the run's id. */
  readonly concealed?: readonly string[];
}

/** A call of the run, as our labeller read it. Its text is redacted and shortened. */
export interface RunCall {
  readonly tool: string;
  readonly kind: ToolKind;
  readonly input: string | null;
  /** False if `input` was shortened or had a secret removed, so that it cannot be run again. */
  readonly verbatim: boolean;
  readonly status: CallStatus;
  readonly exitCode: number | null;
  readonly output: string | null;
  readonly failure: RunFailure | null;
  /** A shell command with the same effect, where `input` is none: for an edit, or a command in another folder. */
  readonly redo?: string;
}

export interface RunFailure {
  /** The signature's own id, which the store may have merged into another cluster. For a stopped call, its guard's. */
  readonly cluster: string;
  readonly diagnosis: Diagnosis;
  readonly message: string;
  readonly stopped: boolean;
  readonly recovered: boolean;
  readonly detour: Detour;
}

export const NO_TOKENS: Tokens = { input: 0, cached: 0, output: 0 };

export interface Usage {
  readonly tokens: Tokens;
  /** Null if the model's price is not known. */
  readonly usd: number | null;
  readonly seconds: number;
}

export interface CheckResult {
  readonly passed: boolean;
  /** Redacted and shortened. */
  readonly output: string;
}

/** The limits at which a command stops starting runs. */
export type BudgetLimit = "runs" | "time" | "dollars" | "interrupt";

/** The sandbox, the client or the endpoint failed, or the money ran out. It says nothing about the task. */
export interface Crash {
  readonly status: "crashed";
  /** Given where it decides what happens next. `not_restored`: the steps of `after` did not give the same state. */
  readonly cause?: "out_of_money" | "not_restored";
  readonly reason: string;
}

export const OUT_OF_MONEY: Crash = { status: "crashed", cause: "out_of_money", reason: "the budget ran out" };

/** What an agent did, before its check. */
export interface AgentWork {
  /** `cut_off`: the agent ran out of time or turns, which is its own doing and counts like any other run. */
  readonly status: "finished" | "cut_off";
  /** Without those of the job's `after`. */
  readonly calls: readonly RunCall[];
  /** Those of `watchFor` that reached the model. */
  readonly seen: readonly string[];
  /** Whether our hook ran, if guards were delivered. */
  readonly guarded: boolean;
}

export type RunResult = CompletedResult | (Crash & { readonly usage: Usage });

export type CompletedResult = AgentWork & { readonly usage: Usage; readonly check: CheckResult | null };

export interface Run {
  readonly id: string;
  readonly job: RunJob;
  readonly result: RunResult;
  readonly endedAt: number;
}

/** The same job always has the same id, which also seeds whatever is random in it. */
export function runIdOf({ limits: { usd: _usd, ...limits }, concealed: _concealed, ...job }: RunJob): string {
  return contentId("run", { ...job, limits }, 16);
}

export function isSimulated({ driver }: AgentChoice): boolean {
  return driver === "fake";
}

/** Whoever names a model expects it to be run. */
export function refuseModelForSimulation(agent: AgentChoice): void {
  if (isSimulated(agent) && (agent.model ?? agent.baseUrl) !== undefined)
    throw new FlywheelError("bad_input", "The simulated agent uses no model.", "Choose a real one with --agent.");
}

/** Where a failed run went wrong. Steps are counted from 1. */
export interface Finding {
  readonly run: string;
  readonly task: string;
  /** The agent was simulated, so this says nothing about a real one. */
  readonly simulated: boolean;
  /**
   * The likeliest account. `step`: the agent can pass from before this step, and not from after it. `never_passes`: it
   * cannot even from the start. `still_passes`: it can even after the last step, so it only stopped too soon.
   */
  readonly outcome: "step" | "never_passes" | "still_passes";
  readonly step: number | null;
  readonly call: RunCall | null;
  /** Of that account, given the rollouts. */
  readonly probability: number;
  /** Whether that is as high as was asked for. If not, the rollouts or the budget ran out. */
  readonly decided: boolean;
  /** Holds the step with a probability of 95%. 0 stands for `never_passes`, and `steps + 1` for `still_passes`. */
  readonly range: readonly [first: number, last: number];
  readonly steps: number;
  readonly rollouts: number;
  /** The states that were tried, each by the number of steps that it came after. */
  readonly probes: readonly { readonly after: number; readonly passed: number; readonly failed: number }[];
}

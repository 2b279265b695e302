import type { LocalClient } from "../../clients/client.js";
import type { FixChange, InstructionChange } from "../../core/model/change.js";
import type { Correction } from "../../core/model/correction.js";
import type { Objection } from "../../core/model/decision.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { FixContent, Scope } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import type { Delivery } from "../../core/model/run.js";
import type { Rewording } from "../../platform/advice/reworded.js";
import type { TrialFile } from "../../platform/home/trial-files.js";

/**
 * All that differs between kinds of fix. `Changed` is the shape of what it changes, from which the proof, the gate's
 * checks, the write, the test of presence and the undo follow. `Fields` are the texts that a writer or a person supplies.
 */
export interface Kind<Name extends string, Changed extends FixChange, Fields extends DraftFields> {
  /** As in `--kind`, in a draft and in the store. */
  readonly name: Name;
  /** For messages, with its article: "a note". */
  readonly noun: string;
  readonly drafting: Drafting<Changed, Fields>;
  /** Whether two fixes of this kind say or do the same, whatever their ids. */
  isSame(one: FixWith<Changed>, other: FixWith<Changed>): boolean;
  /** Objections of its own, beside those that the gate raises against any such change. It does no I/O. */
  check?(fix: FixWith<Changed>): Iterable<Objection>;
  /** Null for a kind that puts nothing into a client's instructions. */
  readonly loading: Changed extends InstructionChange ? Loading : null;
  /** What trials and `watch` count. A fix that acts only once the agent has erred is judged on the detour. */
  readonly metric: "recurrence" | "detour";
  /** Null if a trial cannot give it to an agent. */
  readonly trial: TrialDelivery<FixWith<Changed>> | null;
  /** What the hook gives to the treated sessions of a field trial. Null if half of them cannot be given the fix. */
  fieldTrial(fix: FixWith<Changed> & { readonly id: string }): Pick<TrialFile, "note" | "guard"> | null;
}

export type FixWith<Changed extends FixChange> = FixContent & Changed;

export type DraftFields = Readonly<Partial<Record<string, string>>>;

interface Drafting<Changed extends FixChange, Fields> {
  /** The forms that a writer's reply may take. The brief shows them, and the reply is checked against them. */
  readonly forms: readonly [DraftForm<Fields>, ...DraftForm<Fields>[]];
  /** The field that becomes the fix's `advice`. */
  readonly adviceField: keyof Fields & string;
  /** Whether a writer may choose this kind when no `--kind` is given. */
  readonly isOfferedByDefault: boolean;
  /** What a failure must have for such a fix: a project to change, or a recorded shell command. */
  readonly requires: "project" | "command" | null;
  /** Whether a `--target` of this name implies this kind. Null if the kind takes no target. */
  readonly claimsTarget: ((path: string) => boolean) | null;
  /** The draft for one sentence of advice, derived or given with `--text`. Null if the kind needs a writer. */
  readonly fromAdvice: ((advice: string, command: string) => Fields) | null;
  /** The draft that `--llm echo` gives, saying `text`. Null if even a placeholder could do harm. */
  readonly placeholder: ((text: string) => Fields) | null;
  /** Throws `badDraft` for a draft that cannot be a fix. It may narrow the scope. */
  fromDraft(draft: Fields, setting: DraftSetting): Changed & { readonly scope?: Scope };
  /** The reverse of `fromDraft`. */
  toDraft(fix: FixWith<Changed>): Fields;
  /** Told to a writer whose fix misses the `--target`. */
  readonly targetHint?: string;
}

export interface DraftForm<Fields> {
  /** When a writer should choose this form. */
  readonly use: string;
  /** What each field is to hold. */
  readonly fields: Fields;
  readonly optional?: readonly string[];
  readonly mayBeEmpty?: readonly string[];
}

/** What is settled before a draft is read. */
export interface DraftSetting extends Pick<FixContent, "cluster" | "scope" | "criterion"> {
  /** The draft's `adviceField`, on one line. */
  readonly advice: string;
  /** How the draft's `command` differs from the recorded one. Null if it has none, or no rule explains it. */
  readonly correction: Correction | null;
  readonly machine: Machine;
  /** The client that the fix is written for. */
  readonly client: LocalClient;
  /** The names of the clients that met the failure. */
  readonly met: readonly string[];
  /** The project in which the failure was last recorded. */
  readonly project: string | null;
  /** The scope whose files take advice. For a fact about this machine, it is the machine wherever the fix applies. */
  readonly filingScope: Scope;
  /** The instruction file that advice goes into: the target if there is one, or else the one that the clients load. */
  readonly instructionFile: string;
  /** The absolute path that `--target` named. */
  readonly target: string | null;
}

/** How a client comes to read a fix. */
export interface Loading {
  /** The client's folder that may hold such a fix for every project. */
  personalFolder(client: LocalClient, machine: Machine): string;
  /** Whether the client loads the file in every session of the scope. `path` has its links resolved. */
  isLoaded(client: LocalClient, path: string, scope: Scope, machine: Machine): boolean;
  /** The text that the fix adds to every session of the client. */
  textPerSession(fix: FixWith<InstructionChange>, client: LocalClient): string;
  /** What its file says now, if the user has reworded it there. */
  readRewording(fix: FixWith<InstructionChange>): Rewording | null;
}

interface TrialDelivery<Fix> {
  /** The two arms differ by the fix alone, and both are watched for it. */
  arms(fix: Fix, site: TrialSite): Arms;
  /** The fix in the same place and about as long, with nothing to say. Null if it puts no new text before the agent. */
  placebo(fix: Fix): Fix | null;
  /** Whether the fix, once applied, would reach a session in this project. */
  reaches(fix: Fix, project: string, machine: Machine): boolean;
}

export interface Arms {
  readonly control: Delivery;
  readonly treated: Delivery;
}

/** Where a trial's task runs. */
export interface TrialSite {
  /** Null if the agent is no client's own program. */
  readonly client: LocalClient | null;
  /** The instruction file that the agent reads by default, relative to its workspace. */
  readonly instructionFile: string;
  readonly machine: Machine;
  /** The files that the task starts from. */
  readonly snapshot: string;
  /** The project as it is today, if those files are a checkout of one. */
  readonly project: string | null;
}

/** The message is shown to the writer, so it says what to change. */
export function badDraft(message: string): FlywheelError {
  return new FlywheelError("bad_input", message, "Correct the draft. Nothing was stored.");
}

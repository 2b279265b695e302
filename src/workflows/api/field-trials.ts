import { FlywheelError } from "../../core/model/errors.js";
import type { StoredFieldTrial } from "../../core/model/field.js";
import { resolveId } from "../../core/model/ids.js";
import { advanceFieldTrials } from "../../measure/field/advance.js";
import type { FieldOptions, FieldPlan } from "../../measure/field/design.js";
import { planFieldTrial } from "../../measure/field/design.js";
import { stopFieldTrial } from "../../measure/field/end.js";
import { type FieldTrial, listFieldTrials, readFieldTrial } from "../../measure/field/record.js";
import type { FieldStartOptions } from "../../measure/field/start.js";
import { startFieldTrial } from "../../measure/field/start.js";
import { Section } from "./section.js";

/** Gives a fix to a random half of the user's own sessions. A trial is named by its id, or by that of its fix. */
export class FieldTrials extends Section {
  /** What `start` would do, and how long a verdict is likely to take. It starts nothing. */
  async plan(fix: string, options: FieldOptions = {}): Promise<FieldPlan> {
    return planFieldTrial(this.access.context(), this.access.fix(fix), options);
  }

  /** Throws `blocked`, or `needs_approval` unless a person has `approved`. */
  async start(fix: string, options: FieldStartOptions = {}): Promise<FieldTrial> {
    return startFieldTrial(this.access.context(), this.access.fix(fix), options);
  }

  /** Counts the sessions that have ended, and ends the trials that are decided. Every harvest does this. */
  async advance(): Promise<void> {
    await advanceFieldTrials(this.access.context());
  }

  /** Ends a trial now, by default the only one that is running. */
  async stop(trial?: string): Promise<FieldTrial> {
    const named = trial === undefined ? this.#onlyRunning() : this.#named(trial);
    await this.advance();
    return stopFieldTrial(this.access.context(), named);
  }

  /** Newest first, as of the last harvest. */
  list(): FieldTrial[] {
    return listFieldTrials(this.access.context().store);
  }

  find(trial: string): FieldTrial {
    return readFieldTrial(this.access.context().store, this.#named(trial));
  }

  /** The trials that have ended by themselves since this was last called. */
  news(): FieldTrial[] {
    const { store } = this.access.context();
    return store.evenIfReadOnly(() => store.field.takeUntold()).map((trial) => readFieldTrial(store, trial));
  }

  #named(reference: string): StoredFieldTrial {
    const trials = this.access.context().store.field.list();
    const ids = [...new Set(trials.flatMap(({ id, fix }) => [id, fix]))];
    const name = resolveId(reference, ids, "field trial", "Run `flywheel field status` to list them.");
    return trials.find(({ id, fix }) => id === name || fix === name) as StoredFieldTrial;
  }

  #onlyRunning(): StoredFieldTrial {
    const running = this.access.context().store.field.running();
    if (running.length > 1) {
      const remedy = `Name one: ${running.map(({ id }) => id).join(", ")}.`;
      throw new FlywheelError("bad_input", "Several field trials are running.", remedy);
    }
    if (running[0]) return running[0];
    throw new FlywheelError("not_found", "No field trial is running.", "Run `flywheel field status` to list them.");
  }
}

import type { StoredFix } from "../../core/model/fix.js";
import { applyFix } from "../../fix/apply/apply.js";
import { type Plan, planFix } from "../../fix/apply/plan.js";
import { type Cause, findCause } from "../../fix/attest/why.js";
import { type EditableFields, editableFields, editFix } from "../../fix/review/edit.js";
import { listWaitingFixes, type QueueOptions, rejectFix, reopenFix } from "../../fix/review/queue.js";
import { Section } from "./section.js";
import { type Written, withReplay } from "./written.js";

const EXAMPLES = 3;

/** What a person needs to decide on a fix. */
export interface ReviewItem extends Plan {
  /** With its three newest failures. */
  readonly problem: Cause;
  /** What `edit` can change. */
  readonly fields: EditableFields;
}

/** The fixes that wait for a person, and what a person can say to each. */
export class Review extends Section {
  /** Longest waiting first. */
  queue(options: QueueOptions = {}): StoredFix[] {
    return listWaitingFixes(this.access.unclustered().store, options);
  }

  /** The problem, the diff, the gate's reasons and the evidence, as they are now. It writes nothing. */
  show(fix: string): ReviewItem {
    const context = this.access.context();
    const { plan } = planFix(context, this.access.fix(fix));
    return { ...plan, problem: findCause(context.store, plan.fix, EXAMPLES), fields: editableFields(plan.fix) };
  }

  /** The same as `apply` with a person's approval, so it throws `blocked` if the gate says so. */
  async approve(fix: string): Promise<Written> {
    return withReplay(this.access.context(), applyFix(this.access.context(), this.access.fix(fix), true));
  }

  /**
   * Queues a new fix, with these fields changed, the same criterion and no evidence. With no change it returns the fix
   * as it is. Throws `blocked`, and stores nothing, if the gate would block the result.
   */
  edit(fix: string, changes: EditableFields): StoredFix {
    return editFix(this.access.context(), this.access.fix(fix).id, changes);
  }

  /** It is not proposed or applied again. The reason, redacted, goes into the next brief for its cluster. */
  reject(fix: string, { reason = "" }: { readonly reason?: string } = {}): StoredFix {
    return rejectFix(this.access.context(), this.access.fix(fix).id, reason);
  }

  /** Puts a rejected or superseded fix back in the queue. */
  reopen(fix: string): StoredFix {
    return reopenFix(this.access.context(), this.access.fix(fix).id);
  }
}

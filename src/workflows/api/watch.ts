import type { Plan } from "../../fix/apply/plan.js";
import type { RunLimits } from "../../measure/proofs/witnesses.js";
import { guardFromNote } from "../../measure/watch/guard.js";
import { watchFix, watchFixes } from "../../measure/watch/list.js";
import type { Rechecked } from "../../measure/watch/recheck.js";
import { recheckFix } from "../../measure/watch/recheck.js";
import type { WatchedFix } from "../../measure/watch/record.js";
import type { Retirement } from "../../measure/watch/retire.js";
import { retireFix } from "../../measure/watch/retire.js";
import { Section } from "./section.js";

/** What has become of the fixes that landed. */
export class Watch extends Section {
  /** Every applied fix, the latest to land first. It runs no command. */
  list(): WatchedFix[] {
    return watchFixes(this.access.context());
  }

  show(fix: string): WatchedFix {
    return watchFix(this.access.context(), this.access.fix(fix));
  }

  /** Runs the recorded commands in the sandbox, without the fix. If they now work, its retirement is offered. */
  async recheck(fix: string, limits: RunLimits = {}): Promise<Rechecked> {
    return recheckFix(this.access.context(), this.access.fix(fix), limits);
  }

  /** Queues a guard with a note's own rule, backtested. It applies nothing. */
  async guard(note: string): Promise<Plan> {
    return guardFromNote(this.access.context(), this.access.fix(note));
  }

  /** Takes a fix out for good: it is not proposed again, unless `review.reopen` takes that back. */
  async retire(fix: string, { reason = "" }: { readonly reason?: string } = {}): Promise<Retirement> {
    return retireFix(this.access.context(), this.access.fix(fix), reason);
  }
}

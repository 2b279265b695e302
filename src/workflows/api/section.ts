import type { StoredFix } from "../../core/model/fix.js";
import type { Context } from "../../platform/context.js";

/** A group of the library's methods, such as `flywheel.review`. The store opens when a method first needs it. */
export abstract class Section {
  /** @internal */
  protected readonly context: () => Context;

  /** @internal */
  constructor(context: () => Context) {
    this.context = context;
  }

  /** @internal */
  protected fix(reference: string): StoredFix {
    return this.context().store.fixes.named(reference);
  }
}

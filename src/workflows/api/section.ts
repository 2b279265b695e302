import type { StoredFix } from "../../core/model/fix.js";
import type { Home } from "../../core/model/machine.js";
import type { Context } from "../../platform/context.js";

/** What a section may reach of its `Flywheel`. The store opens when it is first asked for. */
export interface Access {
  home(): Home;
  /** The store, with every observation in its cluster. */
  context(): Context;
  /** The store as it is, for what reads no cluster. Clustering writes, so it can wait for a lock or fail. */
  unclustered(): Context;
  fix(reference: string): StoredFix;
}

/** A group of the library's methods, such as `flywheel.review`. */
export abstract class Section {
  /** @internal */
  protected readonly access: Access;

  /** @internal */
  constructor(access: Access) {
    this.access = access;
  }
}

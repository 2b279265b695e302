import type { Database } from "./database.js";

export class StoredFieldTrials {
  constructor(readonly db: Database) {}
}

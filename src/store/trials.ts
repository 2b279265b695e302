import type { Database } from "./database.js";

export class StoredTrials {
  constructor(readonly db: Database) {}
}

import type { Database } from "./database.js";

export class StoredRuns {
  constructor(readonly db: Database) {}
}

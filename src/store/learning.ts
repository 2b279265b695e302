import type { Database } from "./database.js";

export class StoredLearning {
  constructor(readonly db: Database) {}
}

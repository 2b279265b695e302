import { Database } from "./database.js";

/** What SQLite finds wrong with the structure of a file, or null. */
export function damageIn(path: string): string | null {
  const db = new Database(path);
  try {
    const report = db.get<{ quick_check: string }>("PRAGMA quick_check(1)")?.quick_check;
    return report === "ok" ? null : (report ?? "it gave no report");
  } finally {
    db.close();
  }
}

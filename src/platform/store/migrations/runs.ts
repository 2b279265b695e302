/** A task and a delivery are each shared by many runs, and kept once in `run_parts`. */
export const RUNS = `
  CREATE TABLE run_parts (
    hash TEXT PRIMARY KEY,
    content TEXT NOT NULL
  ) STRICT;

  CREATE TABLE runs (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    experiment TEXT NOT NULL,
    task TEXT NOT NULL,
    delivery TEXT NOT NULL,
    job TEXT NOT NULL,
    result TEXT NOT NULL,
    ended_at INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX runs_by_experiment ON runs (experiment);
`;

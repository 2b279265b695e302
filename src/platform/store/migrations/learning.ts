export const LEARNING = `
  CREATE TABLE learning_runs (id TEXT PRIMARY KEY, content TEXT NOT NULL, changed_at INTEGER NOT NULL) STRICT;

  -- By a hash of the writer and its brief, so that no reply is paid for twice.
  CREATE TABLE lesson_replies (id TEXT PRIMARY KEY, reply TEXT NOT NULL) STRICT;

  -- The step that sank a run. It was requested with the blame command, or found by learning on its own.
  CREATE TABLE findings (
    run TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    content TEXT NOT NULL,
    requested INTEGER NOT NULL
  ) STRICT;
`;

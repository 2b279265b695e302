/** Cursors are dropped, so that the newer readers go over every transcript again. */
export const HISTORY = `
  CREATE INDEX episodes_by_subagent ON episodes (subagent) WHERE subagent IS NOT NULL;
  DROP INDEX episodes_by_session;
  CREATE INDEX episodes_by_session ON episodes (session, subagent, started_at);

  DELETE FROM cursors;
  ALTER TABLE cursors RENAME COLUMN path TO file;

  CREATE TABLE forgotten (hash TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

  CREATE TABLE imported_episodes (
    session TEXT NOT NULL,
    episode TEXT NOT NULL REFERENCES episodes (id),
    started_at INTEGER NOT NULL,
    ended_at INTEGER NOT NULL,
    PRIMARY KEY (episode, session)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX imported_episodes_by_session ON imported_episodes (session);

  CREATE TABLE imported_records (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    session TEXT,
    project TEXT,
    content TEXT NOT NULL
  ) STRICT;
`;

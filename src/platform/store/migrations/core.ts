export const CORE = `
  CREATE TABLE cursors (
    path TEXT PRIMARY KEY,
    size INTEGER NOT NULL,
    modified_at REAL NOT NULL,
    label_version INTEGER NOT NULL,
    agent TEXT,
    position TEXT NOT NULL,
    state TEXT NOT NULL
  ) STRICT;

  CREATE TABLE episodes (
    id TEXT PRIMARY KEY,
    agent TEXT NOT NULL,
    session TEXT NOT NULL,
    subagent TEXT,
    previous TEXT,
    project TEXT,
    branch TEXT,
    prompt TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    interrupted INTEGER NOT NULL,
    label TEXT NOT NULL DEFAULT 'unknown',
    tier TEXT NOT NULL DEFAULT 'unknown',
    method TEXT NOT NULL DEFAULT 'unlabelled',
    evidence TEXT NOT NULL DEFAULT '[]',
    stale INTEGER NOT NULL DEFAULT 1
  ) STRICT;
  CREATE INDEX episodes_by_session ON episodes (session);
  CREATE INDEX episodes_by_previous ON episodes (previous);
  CREATE INDEX stale_episodes ON episodes (id) WHERE stale = 1;

  CREATE TABLE replies (
    agent TEXT NOT NULL,
    id TEXT NOT NULL,
    episode TEXT NOT NULL REFERENCES episodes (id),
    model TEXT,
    input_tokens INTEGER NOT NULL,
    cached_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    PRIMARY KEY (agent, id)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE calls (
    agent TEXT NOT NULL,
    id TEXT NOT NULL,
    client_id TEXT,
    episode TEXT NOT NULL REFERENCES episodes (id),
    position INTEGER NOT NULL,
    reply TEXT,
    tool TEXT NOT NULL,
    kind TEXT NOT NULL,
    input TEXT,
    verbatim INTEGER NOT NULL,
    directory TEXT,
    started_at INTEGER NOT NULL,
    ended_at INTEGER,
    status TEXT NOT NULL,
    excuse TEXT,
    exit_code INTEGER,
    output TEXT,
    PRIMARY KEY (agent, id)
  ) STRICT;
  CREATE INDEX calls_by_episode ON calls (episode, position);

  CREATE TABLE clusters (
    id TEXT PRIMARY KEY,
    cause TEXT NOT NULL,
    program TEXT,
    subject TEXT,
    class TEXT NOT NULL,
    nature TEXT NOT NULL,
    title TEXT NOT NULL
  ) STRICT;

  CREATE TABLE failures (
    agent TEXT NOT NULL,
    call TEXT NOT NULL,
    cluster TEXT NOT NULL REFERENCES clusters (id),
    message TEXT NOT NULL,
    culprit INTEGER,
    hidden INTEGER NOT NULL,
    stopped INTEGER NOT NULL,
    recovery TEXT,
    detour_calls INTEGER NOT NULL DEFAULT 1,
    detour_seconds REAL NOT NULL DEFAULT 0,
    detour_tokens INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (agent, call),
    FOREIGN KEY (agent, call) REFERENCES calls (agent, id)
  ) STRICT;
  CREATE INDEX failures_by_cluster ON failures (cluster);

  CREATE TABLE fixes (
    id TEXT PRIMARY KEY,
    cluster TEXT NOT NULL REFERENCES clusters (id),
    kind TEXT NOT NULL,
    content TEXT NOT NULL,
    state TEXT NOT NULL,
    changed_at INTEGER NOT NULL
  ) STRICT;

  CREATE TABLE evidence (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    fix TEXT NOT NULL REFERENCES fixes (id),
    content TEXT NOT NULL
  ) STRICT;
  CREATE INDEX evidence_by_fix ON evidence (fix);

  CREATE TABLE journal (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    subject TEXT NOT NULL,
    path TEXT NOT NULL,
    content TEXT NOT NULL,
    done INTEGER NOT NULL DEFAULT 0
  ) STRICT;

  CREATE TABLE ledger (
    seq INTEGER PRIMARY KEY,
    hash TEXT NOT NULL,
    unwritten TEXT
  ) STRICT;
`;

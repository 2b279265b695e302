/**
 * The tables of version 10, as released. They never change. A repair reads a damaged file of that version page by page,
 * and needs their columns when the file's own schema is lost. It needs none of their indexes.
 */
export const TABLES_OF_VERSION_10: string = `
  CREATE TABLE calls (agent TEXT NOT NULL, id TEXT NOT NULL, client_id TEXT,
    episode TEXT NOT NULL REFERENCES episodes (id), position INTEGER NOT NULL, reply TEXT, tool TEXT NOT NULL,
    kind TEXT NOT NULL, input TEXT, verbatim INTEGER NOT NULL, directory TEXT, started_at INTEGER NOT NULL,
    ended_at INTEGER, status TEXT NOT NULL, excuse TEXT, exit_code INTEGER, output TEXT, PRIMARY KEY (agent,
    id)) STRICT;
  CREATE TABLE captures (episode TEXT PRIMARY KEY REFERENCES episodes (id) ON DELETE CASCADE,
    content TEXT NOT NULL) STRICT, WITHOUT ROWID;
  CREATE TABLE clusters (id TEXT PRIMARY KEY, signature TEXT, first_seen INTEGER NOT NULL, successor TEXT,
    parent TEXT, ignored INTEGER NOT NULL DEFAULT 0, stale INTEGER NOT NULL DEFAULT 0) STRICT, WITHOUT ROWID;
  CREATE TABLE cursors (file TEXT PRIMARY KEY, size INTEGER NOT NULL, modified_at REAL NOT NULL,
    label_version INTEGER NOT NULL, agent TEXT, position TEXT NOT NULL, state TEXT NOT NULL) STRICT;
  CREATE TABLE episodes (id TEXT PRIMARY KEY, agent TEXT NOT NULL, session TEXT NOT NULL, subagent TEXT,
    previous TEXT, project TEXT, branch TEXT, prompt TEXT NOT NULL, started_at INTEGER NOT NULL,
    interrupted INTEGER NOT NULL, label TEXT NOT NULL DEFAULT 'unknown', tier TEXT NOT NULL DEFAULT 'unknown',
    method TEXT NOT NULL DEFAULT 'unlabelled', evidence TEXT NOT NULL DEFAULT '[]',
    stale INTEGER NOT NULL DEFAULT 1) STRICT;
  CREATE TABLE evidence (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, fix TEXT NOT NULL REFERENCES fixes (id),
    content TEXT NOT NULL) STRICT;
  CREATE TABLE failures (agent TEXT NOT NULL, call TEXT NOT NULL, cluster TEXT REFERENCES clusters (id),
    message TEXT NOT NULL, culprit INTEGER, hidden INTEGER NOT NULL, stopped INTEGER NOT NULL, recovery TEXT,
    detour_calls INTEGER NOT NULL DEFAULT 1, detour_seconds REAL NOT NULL DEFAULT 0,
    detour_tokens INTEGER NOT NULL DEFAULT 0, signature TEXT NOT NULL, rules_version INTEGER NOT NULL,
    loose INTEGER NOT NULL, former TEXT, PRIMARY KEY (agent, call), FOREIGN KEY (agent,
    call) REFERENCES calls (agent, id)) STRICT;
  CREATE TABLE field_enrolments (trial TEXT NOT NULL REFERENCES field_trials (id) ON DELETE CASCADE,
    place INTEGER NOT NULL, content TEXT NOT NULL, PRIMARY KEY (trial, place)) STRICT, WITHOUT ROWID;
  CREATE TABLE field_trials (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,
    fix TEXT NOT NULL REFERENCES fixes (id) ON DELETE CASCADE, content TEXT NOT NULL, ending TEXT, notices TEXT,
    told INTEGER NOT NULL DEFAULT 0) STRICT;
  CREATE TABLE findings (run TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE, content TEXT NOT NULL,
    requested INTEGER NOT NULL) STRICT;
  CREATE TABLE fixes (id TEXT PRIMARY KEY, cluster TEXT NOT NULL REFERENCES clusters (id), kind TEXT NOT NULL,
    content TEXT NOT NULL, state TEXT NOT NULL, changed_at INTEGER NOT NULL, rejection TEXT,
    made_at INTEGER NOT NULL DEFAULT 0) STRICT;
  CREATE TABLE forgotten (hash TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
  CREATE TABLE gold_labels (episode TEXT NOT NULL REFERENCES episodes (id) ON DELETE CASCADE, source TEXT NOT NULL,
    label TEXT NOT NULL, method TEXT NOT NULL, evidence TEXT NOT NULL, PRIMARY KEY (episode, source)) STRICT,
    WITHOUT ROWID;
  CREATE TABLE imported_episodes (session TEXT NOT NULL, episode TEXT NOT NULL REFERENCES episodes (id),
    started_at INTEGER NOT NULL, ended_at INTEGER NOT NULL, PRIMARY KEY (episode, session)) STRICT, WITHOUT ROWID;
  CREATE TABLE imported_records (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, session TEXT,
    project TEXT, content TEXT NOT NULL) STRICT;
  CREATE TABLE journal (seq INTEGER PRIMARY KEY AUTOINCREMENT, subject TEXT NOT NULL, path TEXT NOT NULL,
    content TEXT NOT NULL, done INTEGER NOT NULL DEFAULT 0) STRICT;
  CREATE TABLE last_runs (command TEXT PRIMARY KEY, at INTEGER NOT NULL) STRICT, WITHOUT ROWID;
  CREATE TABLE learning_runs (id TEXT PRIMARY KEY, content TEXT NOT NULL, changed_at INTEGER NOT NULL) STRICT;
  CREATE TABLE ledger (seq INTEGER PRIMARY KEY, hash TEXT NOT NULL, unwritten TEXT) STRICT;
  CREATE TABLE lesson_replies (id TEXT PRIMARY KEY, reply TEXT NOT NULL) STRICT;
  CREATE TABLE replies (agent TEXT NOT NULL, id TEXT NOT NULL, episode TEXT NOT NULL REFERENCES episodes (id),
    model TEXT, input_tokens INTEGER NOT NULL, cached_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL,
    PRIMARY KEY (agent, id)) STRICT, WITHOUT ROWID;
  CREATE TABLE run_parts (hash TEXT PRIMARY KEY, content TEXT NOT NULL) STRICT;
  CREATE TABLE runs (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, experiment TEXT NOT NULL, task TEXT NOT NULL,
    delivery TEXT NOT NULL, job TEXT NOT NULL, result TEXT NOT NULL, ended_at INTEGER NOT NULL) STRICT;
  CREATE TABLE shared_fixes (fix TEXT NOT NULL REFERENCES fixes (id) ON DELETE CASCADE,
    cluster TEXT NOT NULL REFERENCES clusters (id) ON DELETE CASCADE, PRIMARY KEY (fix, cluster)) STRICT,
    WITHOUT ROWID;
  CREATE TABLE signature_keys (key INTEGER PRIMARY KEY, signature TEXT NOT NULL) STRICT;
  CREATE TABLE signatures (id TEXT PRIMARY KEY, cause TEXT NOT NULL, program TEXT, subject TEXT, class TEXT NOT NULL,
    nature TEXT NOT NULL, title TEXT NOT NULL, cluster TEXT) STRICT, WITHOUT ROWID;
  CREATE TABLE trials (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, cluster TEXT NOT NULL,
    content TEXT NOT NULL) STRICT;
  CREATE TABLE verifier_checks (file TEXT PRIMARY KEY, run TEXT NOT NULL, results TEXT NOT NULL,
    episode TEXT) STRICT, WITHOUT ROWID;
`;

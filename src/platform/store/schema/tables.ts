/**
 * Every table of the store. A new table or index needs nothing more. A change to a table of version 10 also goes into
 * `upgrade.ts`, which must give the same columns in the same order.
 *
 * Times are milliseconds since 1970, flags are 0 or 1, and a `content` column holds JSON. `agent` is a client's name.
 */
export const TABLES: string = `
  -- WHAT THE TRANSCRIPTS SAID

  -- How far harvest has read each transcript. "file" is a hash of its path, which would name a project.
  CREATE TABLE cursors (
    file TEXT PRIMARY KEY,
    size INTEGER NOT NULL,
    modified_at REAL NOT NULL,
    label_version INTEGER NOT NULL,
    agent TEXT,
    position TEXT NOT NULL,
    state TEXT NOT NULL
  ) STRICT;

  -- One prompt and its answer. A stale episode is due to be labelled again.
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
    stale INTEGER NOT NULL DEFAULT 1,
    held_since INTEGER
  ) STRICT;
  CREATE INDEX episodes_by_session ON episodes (session, subagent, started_at);
  CREATE INDEX episodes_by_subagent ON episodes (subagent) WHERE subagent IS NOT NULL;
  CREATE INDEX episodes_by_previous ON episodes (previous);
  CREATE INDEX stale_episodes ON episodes (id) WHERE stale = 1;

  -- A fork copies episodes into a second session. Each session that holds such an episode has a claim to it.
  CREATE TABLE claims (
    episode TEXT NOT NULL REFERENCES episodes (id) ON DELETE CASCADE,
    session TEXT NOT NULL,
    project TEXT,
    held_since INTEGER,
    PRIMARY KEY (episode, session)
  ) STRICT, WITHOUT ROWID;

  -- The tokens of each reply of the model.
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

  -- One tool call and its result. "verbatim" says that the input was neither redacted nor cut, and so can be replayed.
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
    shell TEXT,
    declined_by TEXT,
    PRIMARY KEY (agent, id)
  ) STRICT;
  CREATE INDEX calls_by_episode ON calls (episode, position);

  -- OUTCOMES

  -- Labels that outrank the labeller's, one for each source.
  CREATE TABLE gold_labels (
    episode TEXT NOT NULL REFERENCES episodes (id) ON DELETE CASCADE,
    source TEXT NOT NULL,
    label TEXT NOT NULL,
    method TEXT NOT NULL,
    evidence TEXT NOT NULL,
    PRIMARY KEY (episode, source)
  ) STRICT, WITHOUT ROWID;

  -- The state of the repository that the hook recorded for an episode.
  CREATE TABLE captures (
    episode TEXT PRIMARY KEY REFERENCES episodes (id) ON DELETE CASCADE,
    content TEXT NOT NULL
  ) STRICT, WITHOUT ROWID;

  -- The verifiers' result files that have been read. It holds only hashes and file stamps, so nothing in it is forgotten.
  CREATE TABLE verifier_checks (
    file TEXT PRIMARY KEY,
    run TEXT NOT NULL,
    results TEXT NOT NULL,
    episode TEXT
  ) STRICT, WITHOUT ROWID;

  -- OBSERVATIONS AND CLUSTERS

  -- One thing that a detector saw, such as a failed call. An unassigned one waits to be put in a cluster; if it was
  -- detected again and came out differently, it still names its cluster and its former signature.
  CREATE TABLE observations (
    episode TEXT NOT NULL REFERENCES episodes (id),
    type TEXT NOT NULL,
    key TEXT NOT NULL,
    agent TEXT NOT NULL,
    call TEXT,
    signature TEXT NOT NULL,
    stopped INTEGER NOT NULL,
    message TEXT NOT NULL,
    culprit INTEGER,
    evidence TEXT NOT NULL,
    detour_calls INTEGER NOT NULL,
    detour_seconds REAL NOT NULL,
    detour_tokens INTEGER NOT NULL,
    rules_version INTEGER NOT NULL,
    cluster TEXT REFERENCES clusters (id),
    unassigned INTEGER NOT NULL,
    former TEXT,
    PRIMARY KEY (episode, type, key),
    FOREIGN KEY (agent, call) REFERENCES calls (agent, id)
  ) STRICT;
  CREATE INDEX observations_by_call ON observations (call);
  CREATE INDEX observations_by_cluster ON observations (cluster);
  CREATE INDEX unassigned_observations ON observations (stopped, former) WHERE unassigned = 1;

  -- The version of each detector that has been run over every episode.
  CREATE TABLE detectors (type TEXT PRIMARY KEY, version INTEGER NOT NULL) STRICT, WITHOUT ROWID;

  -- A signature has no cluster before it is placed, and none once the rules have stopped giving it.
  CREATE TABLE signatures (
    id TEXT PRIMARY KEY,
    cause TEXT NOT NULL,
    program TEXT,
    subject TEXT,
    class TEXT NOT NULL,
    nature TEXT NOT NULL,
    title TEXT NOT NULL,
    cluster TEXT
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX signatures_by_cluster ON signatures (cluster) WHERE cluster IS NOT NULL;

  -- Near-identical signatures share a key. One holder of each key is enough to find their cluster.
  CREATE TABLE signature_keys (key INTEGER PRIMARY KEY, signature TEXT NOT NULL) STRICT;

  -- A cluster is described by its leading signature. One that was merged has a successor instead; one that was split
  -- off has a parent. A stale one is due to be grouped again.
  CREATE TABLE clusters (
    id TEXT PRIMARY KEY,
    signature TEXT,
    first_seen INTEGER NOT NULL,
    successor TEXT,
    parent TEXT,
    ignored INTEGER NOT NULL DEFAULT 0,
    stale INTEGER NOT NULL DEFAULT 0
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX clusters_by_successor ON clusters (successor) WHERE successor IS NOT NULL;
  CREATE INDEX stale_clusters ON clusters (id) WHERE stale = 1;

  -- FIXES AND DECISIONS

  -- "rejection" is the reason that a person gave, redacted. It is in the fix's own row, so that it is forgotten with it.
  -- A fix answers a "cluster", or else the rule or lesson that "other_subject" holds as JSON.
  CREATE TABLE fixes (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    content TEXT NOT NULL,
    state TEXT NOT NULL,
    changed_at INTEGER NOT NULL,
    rejection TEXT,
    made_at INTEGER NOT NULL DEFAULT 0,
    cluster TEXT REFERENCES clusters (id),
    other_subject TEXT
  ) STRICT;

  -- The fixes that a split-off cluster took with it.
  CREATE TABLE shared_fixes (
    fix TEXT NOT NULL REFERENCES fixes (id) ON DELETE CASCADE,
    cluster TEXT NOT NULL REFERENCES clusters (id) ON DELETE CASCADE,
    PRIMARY KEY (fix, cluster)
  ) STRICT, WITHOUT ROWID;

  -- Each measurement of a fix, in the order taken.
  CREATE TABLE evidence (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    fix TEXT NOT NULL REFERENCES fixes (id),
    content TEXT NOT NULL
  ) STRICT;
  CREATE INDEX evidence_by_fix ON evidence (fix);

  -- Each write to a user's file, recorded before it is made, so that it can be finished after a crash, or undone.
  CREATE TABLE journal (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    subject TEXT NOT NULL,
    path TEXT NOT NULL,
    content TEXT NOT NULL,
    done INTEGER NOT NULL DEFAULT 0
  ) STRICT;

  -- The hash of each ledger entry. "unwritten" holds the entry itself until it is in the ledger's file.
  CREATE TABLE ledger (
    seq INTEGER PRIMARY KEY,
    hash TEXT NOT NULL,
    unwritten TEXT
  ) STRICT;

  -- EXPERIMENTS

  -- One run of an agent on a task. "task" and "delivery" are hashes into run_parts.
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

  -- Tasks and deliveries, which many runs share.
  CREATE TABLE run_parts (
    hash TEXT PRIMARY KEY,
    content TEXT NOT NULL
  ) STRICT;

  -- The step that made a run fail. It was requested with the blame command, or found by learning on its own.
  CREATE TABLE findings (
    run TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    content TEXT NOT NULL,
    requested INTEGER NOT NULL
  ) STRICT;

  -- Paired trials of a fix.
  CREATE TABLE trials (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    cluster TEXT NOT NULL,
    content TEXT NOT NULL
  ) STRICT;

  -- A field trial runs until it has an ending, and is finished once it has notices. "told" says that they were shown.
  CREATE TABLE field_trials (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    fix TEXT NOT NULL REFERENCES fixes (id) ON DELETE CASCADE,
    content TEXT NOT NULL,
    ending TEXT,
    notices TEXT,
    told INTEGER NOT NULL DEFAULT 0
  ) STRICT;

  -- The sessions of a field trial, in the order in which they joined.
  CREATE TABLE field_enrolments (
    trial TEXT NOT NULL REFERENCES field_trials (id) ON DELETE CASCADE,
    place INTEGER NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (trial, place)
  ) STRICT, WITHOUT ROWID;

  -- The state of each run of the learn command, from which it resumes.
  CREATE TABLE learning_runs (id TEXT PRIMARY KEY, content TEXT NOT NULL, changed_at INTEGER NOT NULL) STRICT;

  -- Writers' replies, by a hash of the writer and its brief, so that none is paid for twice.
  CREATE TABLE lesson_replies (id TEXT PRIMARY KEY, reply TEXT NOT NULL) STRICT;

  -- IMPORTED FROM FLYWHEEL 0.1

  -- The time that an imported episode took in a session, by which a harvested one can take its place.
  CREATE TABLE imported_episodes (
    session TEXT NOT NULL,
    episode TEXT NOT NULL REFERENCES episodes (id),
    started_at INTEGER NOT NULL,
    ended_at INTEGER NOT NULL,
    PRIMARY KEY (episode, session)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX imported_episodes_by_session ON imported_episodes (session);

  -- Its other rows and files, redacted but otherwise as they were.
  CREATE TABLE imported_records (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    session TEXT,
    project TEXT,
    content TEXT NOT NULL
  ) STRICT;

  -- HOUSEKEEPING

  -- What must stay out of the store, as hashes, so that the names are gone too.
  CREATE TABLE forgotten (hash TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

  -- The versions of the redaction rules that the whole home has been through.
  CREATE TABLE redactions (rules INTEGER PRIMARY KEY) STRICT;

  -- When a command last ran, so that it can say what is new.
  CREATE TABLE last_runs (command TEXT PRIMARY KEY, at INTEGER NOT NULL) STRICT, WITHOUT ROWID;
`;

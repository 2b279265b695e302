/**
 * Parts a cluster, which people know by its id, from the signatures that lead to it under today's rules.
 * Dropping `clusters` leaves the fixes without their parents for a moment, hence the deferred check.
 */
export const CLUSTERS = `
  PRAGMA defer_foreign_keys = ON;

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
  INSERT INTO signatures SELECT *, iif(cause = 'stopped-by-guard', NULL, id) FROM clusters;

  -- Near-identical signatures share a key. One holder of each key is enough to find their cluster.
  CREATE TABLE signature_keys (key INTEGER PRIMARY KEY, signature TEXT NOT NULL) STRICT;

  CREATE TEMP TABLE old_failures AS SELECT * FROM failures;
  DROP TABLE failures;
  DROP TABLE clusters;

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
  INSERT INTO clusters (id, signature, first_seen, stale)
    SELECT s.id, s.id, coalesce(seen.at, 0), s.cause = 'unrecognised' FROM signatures s LEFT JOIN (
      SELECT f.cluster, min(c.started_at) AS at FROM old_failures f JOIN calls c ON c.agent = f.agent AND c.id = f.call
      GROUP BY f.cluster) seen ON seen.cluster = s.id;

  -- A loose failure waits to be placed. If it was read again, it still names its cluster and its former signature.
  CREATE TABLE failures (
    agent TEXT NOT NULL,
    call TEXT NOT NULL,
    cluster TEXT REFERENCES clusters (id),
    message TEXT NOT NULL,
    culprit INTEGER,
    hidden INTEGER NOT NULL,
    stopped INTEGER NOT NULL,
    recovery TEXT,
    detour_calls INTEGER NOT NULL DEFAULT 1,
    detour_seconds REAL NOT NULL DEFAULT 0,
    detour_tokens INTEGER NOT NULL DEFAULT 0,
    signature TEXT NOT NULL,
    rules_version INTEGER NOT NULL,
    loose INTEGER NOT NULL,
    former TEXT,
    PRIMARY KEY (agent, call),
    FOREIGN KEY (agent, call) REFERENCES calls (agent, id)
  ) STRICT;
  CREATE INDEX failures_by_cluster ON failures (cluster);
  CREATE INDEX loose_failures ON failures (stopped, former) WHERE loose = 1;
  INSERT INTO failures SELECT *, cluster, 1, 0, NULL FROM old_failures;
  DROP TABLE old_failures;

  -- The fixes that a split-off cluster took with it.
  CREATE TABLE shared_fixes (
    fix TEXT NOT NULL REFERENCES fixes (id) ON DELETE CASCADE,
    cluster TEXT NOT NULL REFERENCES clusters (id) ON DELETE CASCADE,
    PRIMARY KEY (fix, cluster)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE last_runs (command TEXT PRIMARY KEY, at INTEGER NOT NULL) STRICT, WITHOUT ROWID;
`;

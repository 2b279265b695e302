/** A fix was made no later than it last changed state, nor than it was first measured. */
export const TRIALS = `
  ALTER TABLE fixes ADD COLUMN made_at INTEGER NOT NULL DEFAULT 0;
  UPDATE fixes SET made_at = min(changed_at, coalesce(
    (SELECT CAST(min(unixepoch(v.content ->> 'measuredAt', 'subsec')) * 1000 AS INTEGER) FROM evidence v
     WHERE v.fix = fixes.id), changed_at));

  CREATE TABLE trials (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    cluster TEXT NOT NULL,
    content TEXT NOT NULL
  ) STRICT;
`;

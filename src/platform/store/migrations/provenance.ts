export const PROVENANCE = `
  ALTER TABLE calls ADD COLUMN shell TEXT;
  ALTER TABLE calls ADD COLUMN declined_by TEXT;
  ALTER TABLE episodes ADD COLUMN held_since INTEGER;

  -- Each session that holds an episode, for the episodes that several hold.
  CREATE TABLE claims (
    episode TEXT NOT NULL REFERENCES episodes (id) ON DELETE CASCADE,
    session TEXT NOT NULL,
    project TEXT,
    held_since INTEGER,
    PRIMARY KEY (episode, session)
  ) STRICT, WITHOUT ROWID;
`;

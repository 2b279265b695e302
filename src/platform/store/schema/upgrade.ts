/**
 * Takes a store from version 10 to the tables of `tables.ts`.
 *
 * It leaves `redactions` empty, so the home is redacted again under today's rules as soon as it is open.
 */
export const UPGRADE_FROM_10: string = `
  ALTER TABLE episodes ADD COLUMN held_since INTEGER;
  ALTER TABLE calls ADD COLUMN shell TEXT;
  ALTER TABLE calls ADD COLUMN declined_by TEXT;

  CREATE TABLE claims (
    episode TEXT NOT NULL REFERENCES episodes (id) ON DELETE CASCADE,
    session TEXT NOT NULL,
    project TEXT,
    held_since INTEGER,
    PRIMARY KEY (episode, session)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE redactions (rules INTEGER PRIMARY KEY) STRICT;
`;

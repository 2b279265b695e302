export const FIELD = `
  CREATE TABLE field_trials (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    fix TEXT NOT NULL REFERENCES fixes (id) ON DELETE CASCADE,
    content TEXT NOT NULL,
    ending TEXT,
    notices TEXT,
    told INTEGER NOT NULL DEFAULT 0
  ) STRICT;

  CREATE TABLE field_enrolments (
    trial TEXT NOT NULL REFERENCES field_trials (id) ON DELETE CASCADE,
    place INTEGER NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (trial, place)
  ) STRICT, WITHOUT ROWID;
`;

/** `verifier_checks` holds only hashes and file stamps, so it need not be forgotten. */
export const OUTCOMES = `
  CREATE TABLE gold_labels (
    episode TEXT NOT NULL REFERENCES episodes (id) ON DELETE CASCADE,
    source TEXT NOT NULL,
    label TEXT NOT NULL,
    method TEXT NOT NULL,
    evidence TEXT NOT NULL,
    PRIMARY KEY (episode, source)
  ) STRICT, WITHOUT ROWID;
  INSERT INTO gold_labels SELECT id, 'import', label, method, evidence FROM episodes WHERE tier = 'gold';

  CREATE TABLE captures (
    episode TEXT PRIMARY KEY REFERENCES episodes (id) ON DELETE CASCADE,
    content TEXT NOT NULL
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE verifier_checks (
    file TEXT PRIMARY KEY,
    run TEXT NOT NULL,
    results TEXT NOT NULL,
    episode TEXT
  ) STRICT, WITHOUT ROWID;
`;

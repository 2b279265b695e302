import { TABLES } from "./tables.js";

const MISSING_TABLES_AND_INDEXES = TABLES.replace(/^ *CREATE (?:TABLE|INDEX) /gm, "$&IF NOT EXISTS ");

/**
 * Takes a store from version 10 to the tables of `tables.ts`.
 *
 * It leaves `redactions` empty, so the home is redacted again under today's rules as soon as it is open.
 */
export const UPGRADE_FROM_10: string = `
  ALTER TABLE episodes ADD COLUMN held_since INTEGER;
  ALTER TABLE calls ADD COLUMN shell TEXT;
  ALTER TABLE calls ADD COLUMN declined_by TEXT;

  ${MISSING_TABLES_AND_INDEXES}

  INSERT INTO observations
    SELECT c.episode, 'failure', call, f.agent, call, signature, stopped, message, culprit,
      json_object('hidden', json(iif(hidden, 'true', 'false')), 'recovery', json(recovery)),
      detour_calls, detour_seconds, detour_tokens, rules_version, cluster, loose, former
    FROM failures f JOIN calls c ON c.agent = f.agent AND c.id = f.call;
  DROP TABLE failures;

  -- The other detectors are not listed, so they are run over the stored episodes before anything is counted.
  INSERT INTO detectors VALUES ('failure', 1);

  -- Version 10 gave each lesson a cluster with no members, which is kept only if it is ignored. A user's own rule may
  -- have a lesson's cause, but its fix has witnesses or members. The content of a fix is hashed, and stays as it is.
  ALTER TABLE fixes RENAME COLUMN cluster TO old_cluster;
  ALTER TABLE fixes ADD COLUMN cluster TEXT REFERENCES clusters (id);
  ALTER TABLE fixes ADD COLUMN other_subject TEXT;
  UPDATE fixes SET other_subject = json_object('kind', 'lesson',
      'suite', content ->> '$.criterion.signature.program', 'message', content ->> '$.criterion.signature.subject',
      'simulated', json(iif(content ->> '$.criterion.signature.cause' = 'simulated-check', 'true', 'false')))
    WHERE content ->> '$.criterion.signature.cause' IN ('failed-check', 'simulated-check')
      AND content -> '$.criterion.witnesses' = '[]' AND NOT EXISTS (SELECT 1 FROM observations WHERE cluster = old_cluster);
  UPDATE fixes SET cluster = old_cluster WHERE other_subject IS NULL OR old_cluster IN (SELECT id FROM clusters WHERE ignored);
  ALTER TABLE fixes DROP COLUMN old_cluster;
  DELETE FROM clusters WHERE id IN (SELECT content ->> 'cluster' FROM fixes WHERE cluster IS NULL);
  DELETE FROM signatures WHERE id IN (SELECT content ->> 'cluster' FROM fixes WHERE cluster IS NULL);
`;

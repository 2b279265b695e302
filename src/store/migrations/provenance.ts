export const PROVENANCE = `
  ALTER TABLE calls ADD COLUMN shell TEXT;
  ALTER TABLE calls ADD COLUMN declined_by TEXT;
`;

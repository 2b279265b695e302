export const SHELLS = `
  ALTER TABLE calls ADD COLUMN shell TEXT;
`;

/** Why a person rejected a fix, redacted. It is in the fix's own row, so that `forget` takes it along. */
export const REVIEWS = `
  ALTER TABLE fixes ADD COLUMN rejection TEXT;
`;

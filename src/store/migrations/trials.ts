export const TRIALS = "";

export const RUNS = "";

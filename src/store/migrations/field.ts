export const FIELD = "";

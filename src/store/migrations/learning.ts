export const LEARNING = "";

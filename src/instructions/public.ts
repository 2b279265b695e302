export type { Instructions } from "./instructions.js";

export type { Advice } from "./advice.js";

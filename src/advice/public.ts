export type { Advice } from "./advice.js";
export type { Mishap, Pitfall, PitfallOptions } from "./pitfalls.js";

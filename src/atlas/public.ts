export type { Atlas } from "./atlas.js";

export type { Learning } from "./learning.js";

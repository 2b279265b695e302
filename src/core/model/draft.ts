export type { Author, Draft } from "./fix.js";

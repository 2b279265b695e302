export type { Watch } from "./watch.js";

export type { Fleet } from "./fleet.js";

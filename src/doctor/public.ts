export type { Doctor } from "./doctor.js";

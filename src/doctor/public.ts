export type { Checkup, DoctorCheck } from "./check.js";
export type { Doctor } from "./doctor.js";
export type { LostFix, Repair } from "./repair.js";

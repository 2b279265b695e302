export type { Checkup, DoctorCheck } from "./check.js";
export type { Doctor } from "./doctor.js";

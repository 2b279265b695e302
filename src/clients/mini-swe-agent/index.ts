import type { Client } from "../client.js";
import { ERRORS } from "./errors.js";
import { readTrajectory, recognises } from "./reader.js";
import { VERIFIER } from "./verifier.js";

export const miniSweAgent: Client = {
  name: "mini-swe-agent",
  displayName: "mini-swe-agent",
  transcripts: {
    recognises,
    createReader: () => ({ read: readTrajectory, state: null }),
    companions: /\/(?:preds|report)\.json$/,
    verifier: VERIFIER,
  },
  errors: ERRORS,
};

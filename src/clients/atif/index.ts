import type { Client } from "../client.js";
import { ERRORS } from "./errors.js";
import { readDocument, recognises } from "./reader.js";
import { VERIFIER } from "./verifier.js";

export const atif: Client = {
  name: "atif",
  displayName: "Harbor ATIF",
  transcripts: {
    recognises,
    createReader: (_saved, place) => ({ read: (record) => readDocument(record, place), state: null }),
    companions: /\/(?:(?:results?|config|lock|artifacts\/manifest)\.json|verifier\/[^/]+)$/,
    verifier: VERIFIER,
  },
  errors: ERRORS,
};

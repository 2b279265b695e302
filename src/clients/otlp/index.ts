import type { Client } from "../client.js";
import { ERRORS } from "./errors.js";
import { OtlpReader, recognises } from "./reader.js";

export const otlp: Client = {
  name: "otlp",
  displayName: "OpenTelemetry",
  transcripts: {
    recognises,
    createReader: (saved) => new OtlpReader(saved),
  },
  errors: ERRORS,
};

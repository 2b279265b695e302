import { toJsonl } from "../transcripts.js";
import { sessionOf } from "./pi-sessions.js";

export const FORMATS = [
  {
    name: "session",
    layout: "lines",
    novelty: '{"type":"daydream","id":"0a1b2c3d"}',
    files: (story) => ({ [`.pi/agent/sessions/--work--/2026_${story.session}.jsonl`]: toJsonl(sessionOf(story)) }),
  },
];

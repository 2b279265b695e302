import { codexRecords, toJsonl } from "../transcripts.js";

export const FORMATS = [
  {
    name: "rollout",
    layout: "lines",
    files: (story) => ({ [`.codex/sessions/2026/rollout-${story.session}.jsonl`]: toJsonl(codexRecords(story)) }),
    novelty: '{"type":"novel","payload":{}}',
  },
];

import { claudeRecords, toJsonl } from "../transcripts.js";

export const FORMATS = [
  {
    name: "session log",
    layout: "lines",
    files: (story) => ({ [`.claude/projects/-app/${story.session}.jsonl`]: toJsonl(claudeRecords(story)) }),
    novelty: '{"type":"novel","sessionId":"s"}',
  },
];

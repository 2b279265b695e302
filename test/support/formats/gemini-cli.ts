import { toJsonl } from "../transcripts.js";
import { documentOf, logOf } from "./gemini-cli-sessions.js";

const inProject = ({ session, cwd }, extension, content) => ({
  [`.gemini/tmp/my-app-v2/chats/session-${session}.${extension}`]: content,
  ".gemini/tmp/my-app-v2/.project_root": cwd,
  ".gemini/tmp/my-app-v2/logs.json": '[\n  {\n    "type": "user"\n  }\n]',
});

export const FORMATS = [
  {
    name: "document",
    layout: "document",
    files: (story) => inProject(story, "json", JSON.stringify(documentOf(story), null, 2)),
  },
  {
    name: "change log",
    layout: "lines",
    novelty: '{"$daydream":{}}',
    files: (story) => inProject(story, "jsonl", toJsonl(logOf(documentOf(story)))),
  },
];

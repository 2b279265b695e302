import { databaseOf, exportOf } from "./opencode-sessions.js";

export const FORMATS = [
  {
    name: "store",
    layout: "database",
    files: (story) => ({ ".local/share/opencode/opencode.db": databaseOf([exportOf(story)]) }),
  },
  {
    name: "export",
    layout: "document",
    lacks: ["usual place"],
    files: (story) => ({ [`${story.session}.json`]: JSON.stringify(exportOf(story), null, 2) }),
  },
];

import { toJsonl } from "../transcripts.js";
import { event, eventsOf, shutdown } from "./copilot-cli-sessions.js";

/** Only a shutdown records input tokens, so each turn is a run of its own. */
function inRuns(steps) {
  const later = steps.findIndex((step, index) => index > 0 && step.prompt !== undefined);
  const turn = later < 0 ? steps : steps.slice(0, later);
  return [
    ...turn,
    shutdown(turn.length - 1),
    ...(later < 0 ? [] : [event("session.resume"), ...inRuns(steps.slice(later))]),
  ];
}

export const FORMATS = [
  {
    name: "events",
    layout: "lines",
    novelty: '{"type":"session.daydream","data":{}}',
    files: (story) => ({
      [`.copilot/session-state/${story.session}/events.jsonl`]: toJsonl(
        eventsOf({ ...story, steps: inRuns(story.steps) }),
      ),
      [`.copilot/session-state/${story.session}/files/notes.json`]: "{}",
    }),
  },
];

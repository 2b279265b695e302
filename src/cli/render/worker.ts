import { count } from "../../core/model/text.js";
import type { WorkerEvent } from "../../measure/runs/worker/options.js";
import { oneLine } from "../terminal.js";

export function describeWorkerEvent(event: WorkerEvent): string {
  switch (event.event) {
    case "ready":
      return `${event.worker} is taking up to ${count(event.concurrency, "job")} at once from ${event.queue}. Ctrl-C stops it.`;
    case "started":
      return `${event.run}  started: ${event.agent} on ${oneLine(event.task)}`;
    case "ended":
      return `${event.run}  ${event.status.replace("_", " ")} after ${event.seconds.toFixed(1)} s`;
    case "problem":
      return oneLine(event.message);
  }
}

import { parentPort } from "node:worker_threads";
import { type Assignment, backlogIndexOf, deliveries, MAX_BACKLOG } from "./jobs.js";

function work(assignment: Assignment): void {
  const { counters } = assignment;
  const index = backlogIndexOf(assignment.thread);
  for (const delivery of deliveries(assignment)) {
    parentPort?.postMessage(delivery);
    for (let backlog = Atomics.load(counters, index); backlog > MAX_BACKLOG; backlog = Atomics.load(counters, index)) {
      Atomics.wait(counters, index, backlog);
    }
  }
}

parentPort?.once("message", work);

/** The program of a thread that reads transcripts. It waits whenever it is too far ahead of the store. */
import { parentPort, workerData } from "node:worker_threads";
import { type Assignment, backlogIndexOf, MAX_BACKLOG, runJobs } from "./jobs.js";

const assignment: Assignment = workerData;
const { counters } = assignment;
const index = backlogIndexOf(assignment.thread);
for (const result of runJobs(assignment)) {
  parentPort?.postMessage(result);
  for (let backlog = Atomics.load(counters, index); backlog > MAX_BACKLOG; backlog = Atomics.load(counters, index)) {
    Atomics.wait(counters, index, backlog);
  }
}

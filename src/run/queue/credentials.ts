import { FlywheelError } from "../../model/errors.js";
import type { RunJob } from "../../model/run.js";
import { redact } from "../../redact/redact.js";

/** A vendor's seals on a model's reasoning. They look like keys, and a session does not resume without them. */
const SEALS = new Set(["signature", "encrypted_content", "thoughtSignature"]);

/** The job as it may go through Redis. A history is the one part of it that comes straight from a transcript. */
export function withoutCredentials(job: RunJob): RunJob {
  if (/[@?]/.test(job.agent.baseUrl ?? "")) {
    const remedy = "Give --agent-url a plain address. Each worker has its own FLYWHEEL_TRIAL_KEY.";
    throw new FlywheelError(
      "bad_input",
      "The model's address may hold a credential, which a job never carries.",
      remedy,
    );
  }
  const { history } = job.task;
  if (history === undefined) return job;
  return { ...job, task: { ...job.task, history: history.split("\n").map(redactRecord).join("\n") } };
}

function redactRecord(line: string): string {
  let record: unknown;
  try {
    record = JSON.parse(line);
  } catch {
    // A client that was killed leaves half a record.
    return redact(line);
  }
  const redacted = JSON.stringify(record, (key, value) =>
    typeof value === "string" && !SEALS.has(key) ? redact(value) : value,
  );
  return redacted === JSON.stringify(record) ? line : redacted;
}

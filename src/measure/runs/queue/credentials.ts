import { lstatSync } from "node:fs";
import { join } from "node:path";
import { FlywheelError } from "../../../core/model/errors.js";
import type { RunJob } from "../../../core/model/run.js";
import { redact } from "../../../core/redact/redact.js";
import { holdsSecret } from "../../../fix/gate/text.js";
import { isCredentialsFile } from "../../../platform/sandbox/secrets.js";
import { readSmallText } from "../../../platform/system/files.js";

const OWN_KEY = "Each worker has its own FLYWHEEL_TRIAL_KEY.";

/** A vendor's signatures of a model's reasoning. They look like keys, and a session does not resume without them. */
const OPAQUE_FIELDS = new Set(["signature", "encrypted_content", "thoughtSignature"]);

/** The job as it may go through Redis. A history is the one part of it that comes straight from a transcript. */
export function withoutCredentials(job: RunJob): RunJob {
  const { baseUrl = "", command = "" } = job.agent;
  if (/[@?]/.test(baseUrl)) throw refusal("The model's address", `Give --agent-url a plain address. ${OWN_KEY}`);
  if (holdsSecret(command)) throw refusal("The agent's command", `Take it out of --agent-command. ${OWN_KEY}`);
  const { history } = job.task;
  if (history === undefined) return job;
  return { ...job, task: { ...job.task, history: history.split("\n").map(redactRecord).join("\n") } };
}

/** Throws if this file of a workspace is one in which credentials are kept, and has one. A dummy `.env` is let through. */
export function requireNoCredential(folder: string, name: string): void {
  if (!isCredentialsFile(name)) return;
  const path = join(folder, name);
  if (lstatSync(path).isFile() && holdsSecret(readSmallText(path) ?? ""))
    throw refusal(`The workspace's ${join(name)}`, "Take it out of the task's fixture, or run without --queue.");
}

function refusal(part: string, remedy: string): FlywheelError {
  return new FlywheelError("bad_input", `${part} may hold a credential, which a job never carries.`, remedy);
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
    typeof value === "string" && !OPAQUE_FIELDS.has(key) ? redact(value) : value,
  );
  return redacted === JSON.stringify(record) ? line : redacted;
}

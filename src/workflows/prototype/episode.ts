import { excuseIn } from "../../clients/claude-code/errors.js";
import { claudeCode } from "../../clients/claude-code/index.js";
import { isTyped, requestOf } from "../../clients/claude-code/reader.js";
import { resultOfError } from "../../clients/claude-code/results.js";
import type { Client } from "../../clients/client.js";
import type { Outcome } from "../../core/model/episode.js";
import type { TranscriptEvent } from "../../core/model/events.js";
import { asNumber, asObject, asObjects, asString, asTime, type JsonObject } from "../../core/model/json.js";
import { safeName } from "../../core/redact/excerpt.js";
import { episodeId } from "../../diagnose/harvest/assembler.js";
import type { ImportedSpan } from "../../platform/store/tables/imports.js";

/** Flywheel 0.1 read only Claude Code. This takes its episodes as if they were that client's records. */
export const OLD_EPISODES: Client = {
  name: claudeCode.name,
  displayName: claudeCode.displayName,
  errors: claudeCode.errors,
  transcripts: {
    recognises: (record) => spanOf(record) !== null,
    createReader: () => ({ read: eventsOf, state: null }),
  },
};

/** Null if the record is no episode. */
export function spanOf(record: JsonObject): ImportedSpan | null {
  const session = asString(record.session_id);
  if (session === null || asString(record.id) === null || !Array.isArray(record.steps)) return null;
  const from = asTime(record.started) ?? 0;
  return { episode: episodeId(claudeCode.name, keyOf(record)), session, from, to: asTime(record.ended) ?? from };
}

export function goldLabelOf(record: JsonObject): Outcome | null {
  const { label, tier, method, evidence } = asObject(record.outcome);
  if (tier !== "gold" || (label !== "pass" && label !== "fail")) return null;
  return {
    label,
    tier,
    method: safeName(asString(method) ?? "imported"),
    evidence: asObjects(evidence).map((item) => ({ call: null, why: safeName(reasonIn(item)) })),
  };
}

function reasonIn(evidence: JsonObject): string {
  const [repo, number, mergedAt] = [asString(evidence.repo), asNumber(evidence.number), asString(evidence.mergedAt)];
  if (repo === null || number === null) return asString(evidence.why) ?? JSON.stringify(evidence);
  return `${repo}#${number} was ${mergedAt ? `merged at ${mergedAt}` : "closed without a merge"}`;
}

/** An episode's deduplication key. A fork's copy has another id and session, but the same prompt id and time. */
function keyOf(record: JsonObject): string {
  const prompt = asString(record.prompt_id);
  const own = prompt === null || prompt.startsWith("_orphan") ? asString(record.id) : prompt;
  return `0.1 ${own} ${asString(record.agent_id)} ${asString(record.started)}`;
}

function* eventsOf(record: JsonObject): Iterable<TranscriptEvent> {
  // A result whose call was never seen has this tool.
  const steps = asObjects(record.steps).filter(({ tool }) => tool !== "unknown");
  const text = asString(asObject(record.request).text) ?? "";
  if (steps.length === 0 && !isTyped(text) && !goldLabelOf(record)) return;

  const [session, agent, directory] = [asString(record.session_id), asString(record.agent_id), asString(record.cwd)];
  const subagent = agent !== "main" && agent !== null ? agent : record.is_sidechain === true ? "sidechain" : null;
  const branch = asString(record.git_branch) || null;
  const key = keyOf(record);
  yield { type: "thread", thread: { session, subagent, directory, branch, lane: `${session} ${subagent}` } };
  yield { type: "prompt", key, text, at: asTime(record.started) };
  // It kept no token figures, but only an episode that was answered is stored.
  yield { type: "reply", id: "imported", model: null, inputTokens: 0, cachedTokens: 0, outputTokens: 0 };
  for (const [index, step] of steps.entries()) {
    const id = `${asString(step.uuid) ?? episodeId(claudeCode.name, key)}#${index}`;
    const request = requestOf(asString(step.tool) ?? "unknown", asObject(step.input));
    yield { type: "call", id, reply: null, ...request, directory, at: asTime(step.ts) };
    if (typeof step.ok === "boolean") yield resultOf(id, step, request.kind === "shell");
  }
  if (asObject(record.signals).interrupted === true) yield { type: "interrupt" };
}

function resultOf(call: string, step: JsonObject, isShell: boolean): TranscriptEvent {
  if (step.ok === true) return { type: "result", call, output: "", exitCode: 0, flagged: false, excuse: null };
  const text = asString(step.errorText) ?? "";
  const result = resultOfError(text, null);
  // It gave exit code 1 to every error that had none.
  const hasRun = isShell && step.harnessError !== true && excuseIn(text) === null;
  return { type: "result", call, ...result, exitCode: result.exitCode ?? (hasRun ? asNumber(step.exitCode) : null) };
}

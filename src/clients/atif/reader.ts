import { basename } from "pathe";
import type { Thread, TranscriptEvent } from "../../core/model/events.js";
import { contentId } from "../../core/model/hash.js";
import {
  asNumber,
  asObject,
  asObjects,
  asString,
  asTime,
  type JsonObject,
  parseObject,
} from "../../core/model/json.js";
import type { TranscriptPlace, Usage } from "../shared/transcripts/format.js";
import { answer, callsOf, resultsOf, type StepCall, textOf } from "./steps.js";

const MAIN_FILE = "trajectory.json";
/** Terminus adds these to the run's id: for a continuation file, and for the subagents that summarise for one. */
const SESSION_SUFFIX = /(?:-cont-\d+)?(?:-(summarization-\d+-\w+))?$/;
/** What Terminus tells itself after a summary. */
const HANDOFF = /^Here are the answers the other agent provided\./;
/** Terminus and OpenHands put pages of instructions before the task. */
const WRAPPED_TASKS = [
  /^You are an AI assistant tasked with .*?\nTask Description:\n(.*)\n\nCurrent terminal state:/s,
  /^Here's a running example .*?- NEW TASK DESCRIPTION -+\n(.*)\n-+ END OF NEW TASK DESCRIPTION/s,
];

type Owner = Pick<Thread, "session" | "subagent">;

export function recognises(record: JsonObject): boolean {
  return asString(record.schema_version)?.startsWith("ATIF-") ?? false;
}

/** A record is a whole trajectory with those of its subagents, so nothing is kept from one to the next. */
export function* readDocument(record: JsonObject, place: TranscriptPlace): Iterable<TranscriptEvent> {
  if (!recognises(record)) return yield { type: "unknown", recordType: "(no trajectory)" };
  const id = identify(record, null);
  const trajectories = [{ trajectory: record, id, owner: findOwner(record, id, place) }];
  for (const { trajectory, id, owner } of trajectories) {
    yield* readTrajectory(trajectory, id, owner);
    for (const child of asObjects(trajectory.subagent_trajectories)) {
      const childId = identify(child, id);
      const subagent = asString(child.trajectory_id) ?? childId;
      trajectories.push({ trajectory: child, id: childId, owner: { session: owner.session, subagent } });
    }
  }
}

/** `session_id` is optional and may be shared. The steps up to the first answer do not change as the file grows. */
function identify(trajectory: JsonObject, parent: string | null): string {
  const steps = asObjects(trajectory.steps);
  const opening = steps.slice(0, steps.findIndex((step) => step.source === "agent" && !isCopy(step)) + 1);
  const marks = opening.map((step) => [
    textOf(step.message),
    asString(step.timestamp),
    asObjects(step.tool_calls).map((call) => [call.tool_call_id, call.arguments]),
  ]);
  return contentId("run", [parent, asString(trajectory.session_id), asString(trajectory.trajectory_id), marks], 16);
}

function findOwner(trajectory: JsonObject, id: string, place: TranscriptPlace): Owner {
  const own = namedOwner(trajectory, id);
  const name = basename(place.path);
  if (own.subagent !== null || /^trajectory(?:\.cont-\d+)?\.json/.test(name)) return own;
  // A subagent in a file of its own does not name its parent. Only the parent's reference to it ties the two.
  const parent = parseObject(place.readBeside(MAIN_FILE) ?? "") ?? {};
  const isReferredTo = asObjects(parent.steps)
    .flatMap((step) => asObjects(asObject(step.observation).results))
    .flatMap((result) => asObjects(result.subagent_trajectory_ref))
    .some((reference) => basename(asString(reference.trajectory_path) ?? "") === name);
  if (!isReferredTo) return own;
  return { ...namedOwner(parent, identify(parent, null)), subagent: asString(trajectory.trajectory_id) ?? id };
}

function namedOwner(trajectory: JsonObject, id: string): Owner {
  const named = asString(trajectory.session_id);
  // Harbor writes "unknown" where the agent gave no id.
  if (!named || named === "unknown") return { session: id, subagent: null };
  return { session: named.replace(SESSION_SUFFIX, ""), subagent: SESSION_SUFFIX.exec(named)?.[1] ?? null };
}

function* readTrajectory(trajectory: JsonObject, id: string, owner: Owner): Iterable<TranscriptEvent> {
  const steps = asObjects(trajectory.steps);
  const agent = asObject(trajectory.agent);
  const task = steps.find(({ source }) => source === "user");
  const waiting = new Map<string, StepCall>();
  let latest: readonly StepCall[] = [];
  let at = steps.map((step) => asTime(step.timestamp)).find((time) => time !== null) ?? null;

  for (const [index, step] of steps.entries()) {
    // Copied steps were counted in the file that they came from. A continuation takes only its task from them.
    if (isCopy(step) && step !== task) continue;
    const key = `${id}#${index}`;
    const thread = threadOf(step, asObject(agent.extra), id, owner);
    at = asTime(step.timestamp) ?? at;
    yield { type: "thread", thread, at };

    const text = textOf(step.message);
    if (step.source === "user") {
      if (resultsOf(step).length === 0) yield* readPrompt(text, key);
    } else if (step.source === "agent") {
      const calls = callsOf(step, key, thread.directory);
      const model = asString(step.model_name ?? agent.model_name);
      yield { type: "reply", id: key, model, ...tokensOf(asObject(step.metrics), "") };
      if (calls.length > 0) latest = calls;
      for (const call of calls) {
        waiting.set(call.id, call);
        yield { type: "call", scope: key, reply: key, ...call };
      }
    } else if (step.source !== "system") {
      yield { type: "unknown", recordType: asString(step.source) ?? "(no source)" };
    }
    yield* answer(step, waiting, latest);
  }

  // The totals take in earlier files and subagents, so they stand in for the steps' figures only in a lone trajectory.
  const totals = asObject(trajectory.final_metrics);
  const isAlone = !steps.some(isCopy) && asObjects(trajectory.subagent_trajectories).length === 0;
  if (isAlone && steps.some(({ source }) => source === "agent") && !steps.some(({ metrics }) => metrics))
    yield { type: "reply", id, model: asString(agent.model_name), ...tokensOf(totals, "total_") };
}

/** Where the agent ran is not in the schema. Harbor records it for Claude Code and Codex. */
function threadOf(step: JsonObject, about: JsonObject, id: string, owner: Owner): Thread {
  const { is_sidechain, agent_id, cwd } = asObject(step.extra);
  const subagent = is_sidechain === true ? (asString(agent_id) ?? "sidechain") : owner.subagent;
  const directory = asString(cwd ?? about.cwd ?? onlyOne(about.cwds));
  const branch = asString(asObject(about.git).branch ?? onlyOne(about.git_branches));
  return { session: owner.session, subagent, directory, branch, lane: `${id} ${subagent}` };
}

function* readPrompt(text: string, key: string): Iterable<TranscriptEvent> {
  if (HANDOFF.test(text)) return;
  const task = WRAPPED_TASKS.map((wrapping) => wrapping.exec(text)?.[1]).find((found) => found !== undefined);
  yield { type: "prompt", key, text: (task ?? text).trim() };
}

function tokensOf(metrics: JsonObject, prefix: string): Usage {
  const count = (name: string): number => asNumber(metrics[`${prefix}${name}_tokens`]) ?? 0;
  const cachedTokens = count("cached");
  return { inputTokens: count("prompt") - cachedTokens, cachedTokens, outputTokens: count("completion") };
}

function isCopy(step: JsonObject): boolean {
  return step.is_copied_context === true;
}

function onlyOne(list: unknown): unknown {
  return Array.isArray(list) && list.length === 1 ? list[0] : null;
}

import { dirname, resolve } from "node:path";
import type { LocalClient } from "../../clients/client.js";
import { localClientNamed } from "../../clients/registry.js";
import { editorOf } from "../../core/model/change.js";
import type { TrialResult } from "../../core/model/evidence.js";
import { type FixContent, type Scope, type StoredFix, withId } from "../../core/model/fix.js";
import type { Gain, LearningRun, Lesson } from "../../core/model/learning.js";
import type { Machine } from "../../core/model/machine.js";
import type { DriverName } from "../../core/model/run.js";
import { fieldsForLesson } from "../../core/model/subject.js";
import { count } from "../../core/model/text.js";
import { holdBack } from "../../fix/apply/apply.js";
import { planFix } from "../../fix/apply/plan.js";
import { PERSON } from "../../fix/propose/from-draft.js";
import { prepareNote } from "../../fix/propose/note.js";
import { recordTrialResult } from "../../measure/proofs/measure.js";
import { clientOfDriver } from "../../measure/runs/driver.js";
import type { Context } from "../../platform/context.js";
import { readSmallFile } from "../../platform/system/files.js";
import { findCheckout, findProject } from "../../platform/system/project.js";
import type { LearnOptions } from "./options.js";

/**
 * Puts each kept lesson into the review queue as a note of its own, so that a person can take one and leave another.
 * A simulated agent's test is not recorded as evidence.
 */
export function enqueueLessons(context: Context, run: LearningRun, target: string | undefined): Lesson[] {
  return run.lessons.map((lesson) => {
    if (!lesson.kept || lesson.validation === null) return lesson;
    const fix = storeNote(context, run, lesson, target);
    if (!run.simulated) recordTrialResult(context, fix, resultOf(run, lesson.validation));
    // One that a person has decided on, or edited, is not offered again.
    if (fix.state === "proposed") holdBack(context, planFix(context, fix).plan);
    return { ...lesson, fix: fix.id };
  });
}

/** Throws if the target cannot be read, before any run has been paid for. */
export function checkTarget(machine: Machine, { agent, target }: LearnOptions): void {
  readSmallFile(resolveTarget(target, clientOf(agent.driver), machine).path);
}

function storeNote(
  { store, machine, now }: Context,
  { suite, agent: { driver }, writer, simulated }: LearningRun,
  { text: advice, failure, brief }: Lesson,
  target: string | undefined,
): StoredFix {
  const client = clientOf(driver);
  const { scope, path } = resolveTarget(target, client, machine);
  const subject = { kind: "lesson", suite: suite.name, message: failure.message, simulated } as const;
  const { cluster, criterion } = fieldsForLesson(subject, advice, now());
  const known = store.fixes.list(cluster).findLast((fix) => editorOf(fix)?.path === path);
  if (known) return known;

  const note = { cluster, scope, criterion, ...authorshipOf(writer, brief), advice, correction: null };
  return store.fixes.add(
    withId({ kind: "note", ...note, ...prepareNote(path, note, client, machine) }),
    now(),
    subject,
  );
}

function authorshipOf(
  { name, model }: LearningRun["writer"],
  brief: Lesson["brief"],
): Pick<FixContent, "source" | "author"> {
  if (brief === null) return { source: "person", author: PERSON };
  return { source: name === "echo" ? "placeholder" : "model", author: { writer: name, model, brief } };
}

function resolveTarget(
  target: string | undefined,
  client: LocalClient,
  machine: Machine,
): { scope: Scope; path: string } {
  if (target === undefined) {
    const scope = { kind: "project", root: findProject(process.cwd(), machine.userHome) } as const;
    return { scope, path: client.instructions.noteFile(scope, machine) };
  }
  const path = resolve(target);
  if (path === client.instructions.noteFile({ kind: "machine" }, machine)) return { scope: { kind: "machine" }, path };
  return { scope: { kind: "project", root: findCheckout(dirname(path), machine.userHome) ?? dirname(path) }, path };
}

/** The drivers that are no client of ours are given `AGENTS.md`, which is Codex's file. */
function clientOf(driver: DriverName): LocalClient {
  return localClientNamed(clientOfDriver(driver)?.name ?? "codex");
}

function resultOf({ id, suite }: LearningRun, { verdict, delta, interval, pairs, tasks }: Gain): TrialResult {
  const [low, high] = interval;
  const [gain, least, most] = [delta, low, high].map((share) => Math.round(100 * share));
  const detail =
    `In ${id}, it raised the pass rate by ${gain} points (${least} to ${most}) over ${count(pairs, "pair")} on ` +
    `${count(tasks, "validation task")} of the suite ${suite.name}, chosen because an earlier run of each had failed.`;
  return { method: "trial", experiment: id, verdict, detail, figures: { delta, low, high, pairs, tasks }, runs: [] };
}

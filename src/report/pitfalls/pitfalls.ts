import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { CLIENTS } from "../../clients/registry.js";
import type { Cluster } from "../../core/model/cluster.js";
import { distinct } from "../../core/model/collections.js";
import { wordsChangedBy } from "../../core/model/correction.js";
import { FlywheelError } from "../../core/model/errors.js";
import { isInScope } from "../../core/model/fix.js";
import { isMissingProgram } from "../../core/model/signature.js";
import { grouped } from "../../core/model/text.js";
import { type ClusterWithMembers, readClusters } from "../../diagnose/cluster/clusters.js";
import { dailySessionsOf, rankClusters } from "../../diagnose/cluster/rank.js";
import { readGateSettings, summariseCluster } from "../../diagnose/cluster/summarise.js";
import { labelCall } from "../../diagnose/label/call.js";
import { CurrentReach } from "../../fix/delivery/reach.js";
import { asWorded } from "../../fix/kinds/list.js";
import { sealCriterion } from "../../fix/propose/criterion.js";
import { mayTellRecovery, selectAdvice } from "../../platform/advice/selection.js";
import { readConfig } from "../../platform/config/config.js";
import type { Context } from "../../platform/context.js";
import { EVERYTHING } from "../../platform/store/tables/selection.js";
import { resolveLinks } from "../../platform/system/files.js";
import { findProject } from "../../platform/system/project.js";

const MAX_TEXT_LENGTH = 200_000;
/** A shorter line, such as "failed", would be found in any error. */
const MIN_ERROR_LINE_LENGTH = 20;

export interface PitfallOptions {
  /** A folder in the project. By default the current one. */
  readonly project?: string;
}

/** An error to look up. */
export interface Mishap extends PitfallOptions {
  /** What was printed. */
  readonly error: string;
  /** The shell command, if it was one. With it, more errors are recognised. */
  readonly command?: string;
  /** By default 1. */
  readonly exitCode?: number;
}

/** A failure that agents have met in this project, or anywhere if it is a program that the machine lacks. */
export interface Pitfall {
  readonly cluster: string;
  readonly title: string;
  readonly sessions: number;
  readonly lastSeen: string;
  /** What most sessions did next. Null if that is a change to the command which waits for a person. */
  readonly worked: { readonly summary: string; readonly sessions: number } | null;
  /** The advice of a fix that a person approved, or that is proven and keeps the meaning of the command. */
  readonly advice: string | null;
}

/** The friction that has recurred, worst first. */
export function pitfallsIn(context: Context, options: PitfallOptions): Pitfall[] {
  const project = resolveProject(context, options);
  const known = new Map(
    [...listKnownClusters(context, project)]
      .filter(({ cluster }) => cluster.nature === "friction" && cluster.sessions > 1 && cluster.state !== "ignored")
      .map((each) => [each.cluster, each]),
  );
  const contenders = [...known.values()].map(({ cluster, members }) => ({
    cluster,
    dailySessions: dailySessionsOf(members),
  }));
  return rankClusters(contenders).map((cluster) =>
    describePitfall(context, known.get(cluster) as ClusterWithMembers, project),
  );
}

/** The known failure that our labeller takes this one for, or else one whose error line it holds. */
export function lookUp(context: Context, query: Mishap): Pitfall | null {
  const { error, command = "" } = query;
  if (error.trim() === "" || error.length + command.length > MAX_TEXT_LENGTH) {
    const message = error.trim() === "" ? "There is no error to look up." : "That is too long to look up.";
    throw new FlywheelError(
      "bad_input",
      message,
      `Give what was printed, in up to ${grouped(MAX_TEXT_LENGTH)} characters.`,
    );
  }
  const project = resolveProject(context, query);
  const known = [...listKnownClusters(context, project)];
  const ids = context.store.clusters.ids();
  const labelled = labelSignatures(context, query).map((signature) => ids.get(signature));
  const found =
    known.find(({ cluster }) => labelled.includes(cluster.id)) ??
    known.find(({ members }) =>
      members.some(({ failure: { message } }) => message.length >= MIN_ERROR_LINE_LENGTH && error.includes(message)),
    );
  return found ? describePitfall(context, found, project) : null;
}

/** Without a command, it may be any client's own tool that complained. */
function labelSignatures({ store }: Context, { error, command, exitCode = 1 }: Mishap): string[] {
  const { rules } = readConfig(store.home);
  const request = { tool: "shell", kind: "shell", input: command ?? "", directory: null } as const;
  const result = { output: error, exitCode, flagged: exitCode !== 0, excuse: null };
  const labels = [
    labelCall(request, result, [], rules),
    ...(command === undefined ? CLIENTS : []).map(({ errors }) =>
      labelCall({ ...request, kind: "other", input: null }, { ...result, exitCode: null }, errors, rules),
    ),
  ];
  return distinct(labels.flatMap(({ failure }) => failure?.cluster ?? []));
}

/** A mistyped folder would otherwise pass for a project in which nothing has ever failed. */
function resolveProject({ store, machine }: Context, { project = "." }: PitfallOptions): string {
  const folder = resolveLinks(resolve(project));
  if (!existsSync(folder) && !store.episodes.projects().includes(folder))
    throw new FlywheelError("not_found", `There is no folder ${folder}.`, "Give the project's path with --project.");
  return findProject(folder, machine.userHome);
}

function* listKnownClusters(context: Context, project: string): Iterable<ClusterWithMembers> {
  const { store } = context;
  const [gate, reach] = [readGateSettings(store.home), new CurrentReach(context)];
  for (const { cluster, members, fixes } of readClusters(store, EVERYTHING, reach)) {
    const [first, ...rest] = members.filter((member) => member.project === project);
    if (isFitForAnyProject(cluster)) yield { cluster, members, fixes };
    else if (first) {
      const own = [first, ...rest] as const;
      const summary = summariseCluster(own, { fixes, isIgnored: cluster.state === "ignored", gate, reach });
      // A cluster of errors that are alike is named after one of them, which may be another project's.
      const isOwnTitle = own.some(({ ownSignature }) => ownSignature === cluster.signature);
      yield { cluster: isOwnTitle ? summary : { ...summary, title: first.failure.message }, members: own, fixes };
    }
  }
}

/**
 * Whether other projects may hear of it: only of a missing program and the bare name of its substitute. Other facts
 * about the machine quote hosts, scripts and paths.
 */
function isFitForAnyProject({ about, cause, workaround }: Cluster): boolean {
  if (about.kind !== "machine" || !workaround?.correction) return false;
  const { command, change } = workaround.correction;
  const [word, ...others] = wordsChangedBy(change);
  return command.length === 1 && isMissingProgram(cause, command[0]) && others.length === 0 && !word?.includes("/");
}

function describePitfall(
  { store }: Context,
  { cluster, members, fixes }: ClusterWithMembers,
  project: string,
): Pitfall {
  const { id, title, sessions, lastSeen, workaround } = cluster;
  const known = { cluster: id, title, sessions, lastSeen };
  const inScope = fixes.filter((fix) => isInScope(fix.scope, project));
  const { advised, trials } = selectAdvice(store, inScope);
  // Nothing says which session asks, so it may be in the trial.
  if (trials.length > 0) return { ...known, worked: null, advice: null };
  const correction = workaround?.correction;
  const mayTell =
    members.every(({ kind }) => kind !== "shell") ||
    (correction && mayTellRecovery(store, inScope, correction, sealCriterion(members)));
  const worked = workaround && mayTell ? { summary: workaround.summary, sessions: workaround.sessions } : null;
  return { ...known, worked, advice: advised[0] ? asWorded(advised[0]).advice : null };
}

import { CLIENTS } from "../../clients/registry.js";
import type { Workaround } from "../../core/model/cluster.js";
import { pick } from "../../core/model/collections.js";
import { describeCorrection } from "../../diagnose/cluster/workaround.js";
import type { AtlasCluster, AtlasData, AtlasFix, AtlasLearning, AtlasTrial, LedgerRow, SinceLanding } from "./data.js";
import { fillTitle, isCommonCommand, isPublicModel, titleTemplateOf } from "./vocabulary.js";

/**
 * Builds a copy from what may be kept: numbers, days, Flywheel's own words and those of the vocabulary. No record is
 * copied whole, so a field that is added later does not compile until someone has decided on it.
 */

const WITHHELD = "…";
const UNLISTED = "A failure that this atlas does not list";

type Alias = (name: string) => string;

/** Ids are hashes of content, by which a guess at that content could be checked. So they are numbered too. */
type Aliases = Record<"project" | "client" | "model" | "suite" | "cluster" | "fix", Alias>;

export function anonymize(data: AtlasData): AtlasData {
  const alias: Aliases = {
    project: numbered("Project "),
    client: numbered("Client ", (name) => CLIENTS.some((client) => client.name === name)),
    model: numbered("Model ", isPublicModel),
    suite: numbered("no. "),
    cluster: numbered("cluster-"),
    fix: numbered("fix-"),
  };
  const { ledger } = data;
  return {
    ...pick(data, "today", "activity", "unlisted", "leftOut"),
    anonymized: true,
    narrowedTo: data.narrowedTo.length > 0 ? ["a part of the store"] : [],
    places: data.places.map(({ project, agent, model }) => ({
      project: project && alias.project(project),
      agent: alias.client(agent),
      model: model && alias.model(model),
    })),
    clusters: data.clusters.map((cluster) => anonymousCluster(cluster, alias)),
    lookalikes: data.lookalikes.map((ids) => ids.map(alias.cluster)),
    fixes: data.fixes.map((fix) => anonymousFix(fix, alias)),
    hookFaults: [],
    trials: data.trials.map((trial, index) => anonymousTrial(trial, index, alias)),
    learning: data.learning.map((run, index) => anonymousLearning(run, index, alias)),
    ledger: {
      ...pick(ledger, "entries", "ok"),
      problems: [],
      rows: ledger.rows.map((row) => anonymousRow(row, alias)),
    },
  };
}

function numbered(prefix: string, isKept: (name: string) => boolean = () => false): Alias {
  const aliases = new Map<string, string>();
  return (name) => {
    if (!aliases.has(name) && !isKept(name)) aliases.set(name, `${prefix}${aliases.size + 1}`);
    return aliases.get(name) ?? name;
  };
}

function anonymousCluster(cluster: AtlasCluster, alias: Aliases): AtlasCluster {
  const common = (text: string | null): string | null => text && (isCommonCommand(text) ? text : WITHHELD);
  const known = titleTemplateOf(cluster.cause, cluster.title);
  const isUnrecognised = cluster.cause.cause === "unrecognised";
  const cause = {
    cause: known !== null || isUnrecognised ? cluster.cause.cause : "other",
    program: common(cluster.cause.program),
    subject: known === null ? null : common(cluster.cause.subject),
  };
  const fallback = isUnrecognised
    ? "`{program}` fails with an error that no rule knows"
    : `A failure of the class "${cluster.class.replaceAll("_", " ")}"`;
  return {
    id: alias.cluster(cluster.id),
    title: fillTitle(known ?? fallback, cause),
    cause,
    ...pick(cluster, "class", "nature", "ignored", "about", "offer", "failures"),
    workaround: cluster.workaround && anonymousWorkaround(cluster.workaround),
    membership: null,
    gaps: [],
    examples: [],
  };
}

/** Keeps a workaround only if one well-known command replaces another, and then words it afresh. */
function anonymousWorkaround({ correction, sessions, recoveredSessions }: Workaround): Workaround | null {
  if (correction?.change.kind !== "prefix") return null;
  const { command, change } = correction;
  if (![...command, ...change.from, ...change.to].every(isCommonCommand)) return null;
  return { summary: describeCorrection({ command, change }), correction: null, sessions, recoveredSessions };
}

function anonymousFix(fix: AtlasFix, alias: Aliases): AtlasFix {
  return {
    id: alias.fix(fix.id),
    ...pick(
      fix,
      "kind",
      "state",
      "source",
      "verdict",
      "effect",
      "day",
      "isWaiting",
      "isMissing",
      "isGuard",
      "isSimulated",
      "places",
    ),
    advice: "",
    clusters: fix.clusters.map(alias.cluster),
    problem: UNLISTED,
    project: fix.project && alias.project(fix.project),
    target: null,
    diff: null,
    setup: null,
    gate: fix.gate && {
      ruling: fix.gate.ruling,
      objections: fix.gate.objections.map(({ code, ruling }) => ({ code, ruling, message: "" })),
    },
    evidence: fix.evidence.map((each) => ({ ...pick(each, "method", "verdict", "day", "gain"), detail: "", runs: [] })),
    notices: [],
    sinceLanding: fix.sinceLanding && anonymousSinceLanding(fix.sinceLanding),
  };
}

function anonymousSinceLanding(sinceLanding: SinceLanding): SinceLanding {
  const { standing, finding, period, change, withoutChance, before, after, series } = sinceLanding;
  return { standing, finding, period, change, withoutChance, before, after, series, obstacles: [], offers: [] };
}

function anonymousTrial(trial: AtlasTrial, index: number, alias: Aliases): AtlasTrial {
  return {
    ...pick(trial, "method", "treatment", "measure", "driver", "simulated", "verdict", "gain", "alpha"),
    ...pick(trial, "control", "treated", "tasks", "overfit", "voidPairs", "stop", "day"),
    id: `trial-${index + 1}`,
    cluster: alias.cluster(trial.cluster),
    problem: UNLISTED,
    fix: trial.fix && alias.fix(trial.fix),
    model: trial.model && alias.model(trial.model),
  };
}

function anonymousLearning(run: AtlasLearning, index: number, alias: Aliases): AtlasLearning {
  return {
    ...pick(run, "driver", "simulated", "seed", "rollouts", "ending", "curve", "baseline", "final", "test", "day"),
    id: `learning-${index + 1}`,
    suite: alias.suite(run.suite),
    model: run.model && alias.model(run.model),
    lessons: run.lessons.map(({ outcome, round, test }) => ({ text: "", outcome, round, test })),
  };
}

function anonymousRow({ seq, event, subject, decidedBy, day, evidence }: LedgerRow, alias: Aliases): LedgerRow {
  const isFix = subject.startsWith("fx_");
  return { seq, event, subject: isFix ? alias.fix(subject) : "", decidedBy, day, evidence, approver: null, hash: null };
}

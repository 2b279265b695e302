import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { HOOKED_CLIENTS, hookedClientNamed } from "../../clients/registry.js";
import type { Cluster, Filter } from "../../core/model/cluster.js";
import type { Evidence } from "../../core/model/evidence.js";
import type { StoredFix } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import type { Observation } from "../../core/model/observation.js";
import {
  type Ignoring,
  listClusters,
  readMembers,
  resolveCluster,
  setIgnored,
} from "../../diagnose/cluster/clusters.js";
import { type CallRecord, callRecords, type EpisodeRecord, episodeRecords } from "../../diagnose/cluster/exports.js";
import { resolveFilter } from "../../diagnose/cluster/filter.js";
import { regroup } from "../../diagnose/cluster/regroup.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import type { ObservationType } from "../../diagnose/detectors/registry.js";
import type { HarvestOptions } from "../../diagnose/harvest/harvest.js";
import type { HarvestReport } from "../../diagnose/harvest/report.js";
import { applyFix } from "../../fix/apply/apply.js";
import {
  clientsInUse,
  type HookChange,
  type HookFault,
  type HookStatus,
  hookFaults,
  installHook,
  readHookStatus,
  uninstallHook,
} from "../../fix/apply/hook.js";
import { migrateHookFiles } from "../../fix/apply/hook-files.js";
import { finishInterruptedWrites } from "../../fix/apply/journalled-write.js";
import { type Plan, planFix } from "../../fix/apply/plan.js";
import { undoFix } from "../../fix/apply/undo.js";
import { findOutdatedStore } from "../../fix/attest/ledger.js";
import { type LedgerVerification, verifyLedger } from "../../fix/attest/verify.js";
import { CurrentReach } from "../../fix/delivery/reach.js";
import { asWorded } from "../../fix/kinds/list.js";
import type { Brief } from "../../fix/writers/brief.js";
import { type CalibrateOptions, type Calibration, calibrate } from "../../measure/proofs/calibrate.js";
import { type MeasureOptions, measureFix } from "../../measure/proofs/measure.js";
import { backUpSettings } from "../../platform/config/config.js";
import type { Context } from "../../platform/context.js";
import { Store } from "../../platform/store/store.js";
import type { ImportedRecord } from "../../platform/store/tables/imports.js";
import { warn } from "../../platform/system/warn.js";
import { type DeclinedGroup, listDeclined } from "../../report/queries/declined.js";
import { type LongTail, type LongTailSettings, readLongTail } from "../../report/queries/longtail.js";
import { readStatus, type Status } from "../../report/queries/status.js";
import { type ClusterDetail, readClusterDetail, type Summary, summarise } from "../../report/queries/summary.js";
import { readTrend, type Trend, type TrendSettings } from "../../report/queries/trend.js";
import { type ForgetOptions, type ForgetReport, forget } from "../forget/forget.js";
import { removeMissedSecrets } from "../forget/secrets.js";
import { type LoopOptions, type LoopReport, rehearseLoop, runLoop } from "../loop/loop.js";
import { type BriefOptions, type ProposeOptions, prepareBrief, propose } from "../loop/propose.js";
import { importedHistory, type OldHistory, readOldHistory } from "../prototype/history.js";
import { type ImportReport, importOldHome } from "../prototype/import.js";
import { refresh } from "../refresh.js";
import { Fleet, Learning, Runs, Trials } from "./agent-runs.js";
import { Audit } from "./audit.js";
import { Doctor } from "./doctor.js";
import { FieldTrials } from "./field-trials.js";
import { Labels } from "./labels.js";
import { Advice, Atlas, Instructions } from "./reports.js";
import { Review } from "./review.js";
import { Schedule } from "./schedule.js";
import type { Access } from "./section.js";
import { Watch } from "./watch.js";
import { type Written, withReplay } from "./written.js";

export interface FlywheelOptions {
  /** Where the store and the ledger live. By default `FLYWHEEL_HOME`, else `~/.flywheel`. */
  readonly home?: string;
  /** Decides `HOME`, the clients' folders and the sandbox's toolchains. By default `process.env`. */
  readonly env?: Readonly<Record<string, string | undefined>>;
}

export interface TrendOptions extends Filter, TrendSettings {
  /** A `history.jsonl` of flywheel 0.1. */
  readonly history?: string;
}

export interface TrendReport extends Trend {
  /** From that file, or else from `import`. Null if there is none. */
  readonly history: OldHistory | null;
}

/**
 * One Flywheel home. Wherever a method takes an id, the start of the id will do. A problem that the user can act on is
 * thrown as a `FlywheelError`. Nothing is created on disk before a method needs the store.
 */
export class Flywheel {
  readonly #access: Access = {
    home: () => ({ home: this.home, machine: this.#machine }),
    context: () => this.#context,
    unclustered: () => this.#unclustered,
    fix: (reference) => this.#fix(reference),
  };
  readonly home: string;
  /** Says how episodes really ended: by hand, from pull requests, and from what the hook recorded. */
  readonly labels: Labels = new Labels(this.#access);
  /** The fixes that wait for a person. */
  readonly review: Review = new Review(this.#access);
  /** Exports the ledger, and traces a fix back to its failures. */
  readonly ledger: Audit = new Audit(this.#access);
  /** Runs an agent on the same tasks with and without a fix. */
  readonly trials: Trials = new Trials(this.#access);
  /** Gives a fix to a random half of the user's own sessions. */
  readonly field: FieldTrials = new FieldTrials(this.#access);
  /** What has become of the fixes that landed. */
  readonly watch: Watch = new Watch(this.#access);
  /** The rules that each client loads, and what they cost. */
  readonly instructions: Instructions = new Instructions(this.#access);
  /** Learns lessons from graded rollouts. */
  readonly learning: Learning = new Learning(this.#access);
  /** The agent runs of trials and of learning, and the step that sank one. */
  readonly runs: Runs = new Runs(this.#access);
  /** Takes jobs from a queue, and checks a sandbox. */
  readonly fleet: Fleet = new Fleet(this.#access);
  /** Everything in the store, as one page. */
  readonly atlas: Atlas = new Atlas(this.#access);
  /** What worked before, for an agent that meets a failure again. */
  readonly advice: Advice = new Advice(this.#access);
  /** Runs the loop at intervals. */
  readonly schedule: Schedule = new Schedule(this.#access);
  /** Checks that each part works on this machine. */
  readonly doctor: Doctor = new Doctor(this.#access);
  readonly #machine: Machine;
  #opened: Context | null = null;

  constructor({ home, env = process.env }: FlywheelOptions = {}) {
    this.#machine = { env, userHome: resolve(env.HOME || homedir()), platform: process.platform };
    this.home = resolve(home || env.FLYWHEEL_HOME || join(this.#machine.userHome, ".flywheel"));
  }

  /** Stores what is new in the transcripts. Labels, clusters and field trials are current when it returns. */
  async harvest(options: HarvestOptions = {}): Promise<HarvestReport> {
    return refresh(this.#unclustered, options);
  }

  /** Takes in a flywheel 0.1 home, by default this one. It only reads that home's files, and runs nothing. */
  async import(folder: string = this.home): Promise<ImportReport> {
    return importOldHome(this.#unclustered, folder);
  }

  /** Removes a project or a session from the store for good, and keeps it out of later harvests and imports. */
  async forget(options: ForgetOptions): Promise<ForgetReport> {
    return forget(this.#unclustered, options);
  }

  /** The `top` friction clusters, ten by default, with totals. */
  summary({ top = 10, ...filter }: Filter & { readonly top?: number } = {}): Summary {
    return summarise(this.#context, resolveFilter(this.#context, filter), top);
  }

  /** Every cluster of one `type` of observation, by default of failures, ranked: friction first, then by what a fix would save. */
  clusters({ type, ...filter }: Filter & { readonly type?: ObservationType } = {}): Cluster[] {
    return listClusters(
      this.#context.store,
      resolveFilter(this.#context, filter),
      new CurrentReach(this.#context),
      type,
    );
  }

  /** One cluster, by id or signature, with its members and its fixes. */
  cluster(id: string, filter: Filter = {}): ClusterDetail {
    return readClusterDetail(this.#context, id, resolveFilter(this.#context, filter));
  }

  /** Keeps a cluster out of the summary, the trend and the loop. Its failures are still stored, and its fixes stay. */
  ignore(cluster: string): Ignoring {
    return setIgnored(this.#context.store, cluster, true);
  }

  unignore(cluster: string): Ignoring {
    return setIgnored(this.#context.store, cluster, false);
  }

  /** Rare failures, loosely grouped. It changes no cluster. */
  longtail(options: Filter & LongTailSettings = {}): LongTail {
    return readLongTail(this.#context, resolveFilter(this.#context, options), options);
  }

  /** The kinds of call that were declined at least `minSize` times, twice by default, with the reasons given. */
  declined({ minSize = 2, ...filter }: Filter & { readonly minSize?: number } = {}): DeclinedGroup[] {
    return listDeclined(this.#context, resolveFilter(this.#context, filter), minSize);
  }

  /** Friction per hundred calls over time: overall, and by cluster, project, client and model. */
  async trend({ history: file, ...options }: TrendOptions = {}): Promise<TrendReport> {
    const trend = readTrend(this.#context, resolveFilter(this.#context, options), options);
    if (file === undefined) return { ...trend, history: importedHistory(this.#context.store) };
    return { ...trend, history: readOldHistory(file) };
  }

  /** Where the loop stands. A filter narrows the calls and clusters, not the fixes or the ledger. */
  status(filter: Filter = {}): Status {
    return readStatus(this.#context, resolveFilter(this.#context, filter));
  }

  calls(filter: Filter = {}): Iterable<CallRecord> {
    return callRecords(this.#context.store, resolveFilter(this.#context, filter));
  }

  episodes(filter: Filter = {}): Iterable<EpisodeRecord> {
    return episodeRecords(this.#unclustered.store, resolveFilter(this.#unclustered, filter));
  }

  /** What `import` kept besides episodes. */
  imported(): Iterable<ImportedRecord> {
    return this.#unclustered.store.imports.records();
  }

  /** Derives a fix for a cluster, or else has a writer write one, and stores it. Throws `no_fix_known` rather than guess. */
  async propose(cluster: string, options: ProposeOptions = {}): Promise<StoredFix> {
    return propose(this.#context, this.#members(cluster, options), options);
  }

  /** What a writer would be sent about a cluster. It asks nobody. */
  async brief(cluster: string, options: BriefOptions = {}): Promise<Brief> {
    return prepareBrief(this.#context, this.#members(cluster, options), options);
  }

  /** Most recently changed first. */
  fixes(): StoredFix[] {
    return this.#unclustered.store.fixes.list().map(asWorded);
  }

  /** What `apply` would do now: the diff, the evidence so far and the gate's decision. It writes nothing. */
  plan(fix: string): Plan {
    return planFix(this.#context, this.#fix(fix)).plan;
  }

  /** Runs the proofs that fit the fix, and returns the new evidence. A proof that fails is a result, not an error. */
  async measure(fix: string, options: MeasureOptions = {}): Promise<Evidence[]> {
    return [await measureFix(this.#context, this.#fix(fix), options)];
  }

  /** Runs witnesses over and over in the sandbox, and says which of them fail in the same way each time. */
  async calibrate(options: CalibrateOptions = {}): Promise<Calibration> {
    return calibrate(this.#context, options);
  }

  /** Lands a fix. Throws `blocked`, or `needs_approval` unless a person has `approved`. */
  async apply(fix: string, { approved = false }: { readonly approved?: boolean } = {}): Promise<Written> {
    return withReplay(this.#context, applyFix(this.#context, this.#fix(fix), approved));
  }

  /** Takes a fix back out, keeping whatever else has changed in its file. */
  async undo(fix: string): Promise<Written> {
    return undoFix(this.#unclustered, this.#fix(fix));
  }

  /** Harvests, then proposes, gates and measures a fix for each recurring failure. */
  async loop(options: LoopOptions = {}): Promise<LoopReport> {
    if (options.dryRun) return rehearseLoop(this.home, { machine: this.#machine, now: Date.now }, options);
    return runLoop(this.#unclustered, options);
  }

  verifyLedger(): LedgerVerification {
    return verifyLedger(this.#unclustered.store);
  }

  /** Whether each client in use has the hook that enforces guards. */
  hooks(): HookStatus[] {
    return clientsInUse(this.#machine).map((client) => readHookStatus(this.#unclustered, client));
  }

  /** The hooks that do not work, or that a guard or a field trial needs and that are not installed. */
  hookFaults(): HookFault[] {
    return hookFaults(this.#unclustered);
  }

  /** For one client, or for each that is in use. `advise` turns advice after a known failure on or off. */
  async installHook({
    agent,
    advise,
  }: {
    readonly agent?: string;
    readonly advise?: boolean;
  } = {}): Promise<HookChange[]> {
    const clients = agent === undefined ? clientsInUse(this.#machine) : [hookedClientNamed(agent)];
    return clients.map((each) => installHook(this.#unclustered, each, advise));
  }

  async uninstallHook({ agent }: { readonly agent?: string } = {}): Promise<HookChange[]> {
    return (agent === undefined ? HOOKED_CLIENTS : [hookedClientNamed(agent)]).map((each) =>
      uninstallHook(this.#unclustered, each),
    );
  }

  close(): void {
    this.#opened?.store.close();
    this.#opened = null;
  }

  /** An interrupted harvest, an upgrade or `forget` may have left observations out of their clusters. */
  get #context(): Context {
    const context = this.#unclustered;
    regroup(context.store);
    return context;
  }

  get #unclustered(): Context {
    if (this.#opened?.store.isReplaced) this.close();
    const context = this.#opened ?? this.#open();
    const loss = backUpSettings(this.home, context.store.isLive);
    if (loss) warn(`${loss.message} ${loss.remedy}`);
    return context;
  }

  #open(): Context {
    this.#opened = { store: new Store(this.home), machine: this.#machine, now: Date.now };
    const behind = this.#opened.store.isOlderThanSeal && findOutdatedStore(this.#opened.store);
    if (behind) warn(`${behind.message} ${behind.remedy}`);
    finishInterruptedWrites(this.#opened);
    removeMissedSecrets(this.#opened);
    migrateHookFiles(this.#opened);
    return this.#opened;
  }

  #members(cluster: string, filter: Filter): Members<Observation> {
    const { store } = this.#context;
    return readMembers(store, resolveCluster(store, cluster), resolveFilter(this.#context, filter));
  }

  #fix(reference: string): StoredFix {
    return this.#unclustered.store.fixes.named(reference);
  }
}

import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { FlywheelError } from "../../core/model/errors.js";
import type { StoredFix } from "../../core/model/fix.js";
import { contentId } from "../../core/model/hash.js";
import { count } from "../../core/model/text.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import { listFixesFor } from "../../fix/propose/derive.js";
import type { Brief } from "../../fix/writers/brief.js";
import { ECHO } from "../../fix/writers/choose.js";
import { type DraftRequest, prepareRequest, writeFix } from "../../fix/writers/draft-request.js";
import type { WriterConfig } from "../../fix/writers/writer.js";
import type { Context } from "../../platform/context.js";
import { homePath } from "../../platform/home/layout.js";
import type { FixWriter } from "./find-fix.js";
import type { NoCandidate, StepSettings } from "./step.js";

/** The most briefs in one run, unless `max` says otherwise. */
const DEFAULT_MAX_BRIEFS = 5;
/** The most written fixes for one failure in one scope, over all runs. */
const MAX_WRITTEN_FIXES = 3;

/** Limits one run's use of a writer, since every brief costs money and the loop may run unattended. */
export class WriterQuota implements FixWriter {
  readonly isRationed = true;
  private briefs = 0;
  private hasFailed = false;

  constructor(
    private readonly context: Context,
    private readonly config: WriterConfig,
    private readonly settings: StepSettings,
    private readonly maxBriefs = DEFAULT_MAX_BRIEFS,
  ) {}

  get isPlaceholder(): boolean {
    return this.config.writer === ECHO;
  }

  async ask(members: Members): Promise<[StoredFix] | NoCandidate> {
    const { context, settings, config } = this;
    const notAsked = (reason: string): NoCandidate => ({ result: "not_asked", reason });
    if (this.hasFailed) return notAsked("The writer failed earlier in this run.");
    if (this.briefs >= this.maxBriefs)
      return notAsked(`One run sends ${count(this.maxBriefs, "brief")} at most. --max changes that.`);
    try {
      const request = prepareRequest(context, members, settings);
      const obstacle = this.findObstacle(request);
      if (obstacle !== null) return notAsked(obstacle);
      this.briefs++;
      if (settings.dryRun && !this.isPlaceholder)
        return { result: "would_ask", reason: `The ${config.writer.name} writer would be asked.` };
      return [await writeFix(context, config, request).catch((error) => this.recordFailure(error, request))];
    } catch (error) {
      if (!(error instanceof FlywheelError && error.code === "no_fix_known")) throw error;
      return { result: "no_fix_known", reason: error.message };
    }
  }

  private findObstacle({ briefing: { scope, members }, brief }: DraftRequest): string | null {
    const { store } = this.context;
    const byHand = "`propose` asks again.";
    if (scope.kind === "project" && !existsSync(scope.root)) return `${scope.root} is not on this machine.`;
    const written = listFixesFor(store, members).filter(({ source }) => source === "model").length;
    if (written >= MAX_WRITTEN_FIXES) return `${written} written fixes have not settled it. ${byHand}`;
    const isRepeat = existsSync(this.emptyReplyPath(brief));
    return isRepeat ? `The writer has had this very brief, and gave no fix. ${byHand}` : null;
  }

  private recordFailure(error: unknown, { brief }: DraftRequest): never {
    const isAboutTheBrief =
      error instanceof FlywheelError && ["no_fix_known", "bad_reply", "writer_refused"].includes(error.code);
    if (!isAboutTheBrief) this.hasFailed = true;
    else if (!this.isPlaceholder) {
      const path = this.emptyReplyPath(brief);
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      writeFileSync(path, "", { mode: 0o600 });
    }
    throw error;
  }

  /** An empty file marks each brief that got no fix, so that a scheduled loop does not pay for it daily. */
  private emptyReplyPath(brief: Brief): string {
    const { name, model = null } = this.config.writer;
    return homePath(this.context.store.home, "emptyReplies", contentId("br", [name, model, brief.hash], 24));
  }
}

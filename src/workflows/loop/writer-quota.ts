import { existsSync } from "node:fs";
import { FlywheelError } from "../../core/model/errors.js";
import { count } from "../../core/model/text.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import { type Commission, commissionFor, writeFix } from "../../fix/draft/draft-request.js";
import { fixesFor } from "../../fix/draft/earlier.js";
import { ECHO } from "../../fix/writers/echo.js";
import { noteFruitless, wasFruitless } from "../../fix/writers/empty-replies.js";
import type { WriterConfig } from "../../fix/writers/writer.js";
import type { Context } from "../../platform/context.js";
import { type Outcome, prove, type StepSettings, settle, withoutPlan } from "./step.js";

/** For one run, unless `max` says otherwise. */
const DEFAULT_MAX_BRIEFS = 5;
/** For one failure in one scope, over all runs. */
const MAX_WRITTEN_FIXES = 3;

/** One run's use of a writer. Every brief costs money, and the loop may run unattended, so this is where it is rationed. */
export class Asking {
  private briefs = 0;
  private hasFailed = false;

  constructor(
    private readonly context: Context,
    private readonly engagement: WriterConfig,
    private readonly settings: StepSettings,
    private readonly maxBriefs = DEFAULT_MAX_BRIEFS,
  ) {}

  /** A placeholder in the queue is no reason not to ask a model. */
  get isPlaceholder(): boolean {
    return this.engagement.writer === ECHO;
  }

  async about(members: Members): Promise<Outcome> {
    const { context, settings, engagement } = this;
    if (this.hasFailed) return withoutPlan("not_asked", "The writer failed earlier in this run.");
    if (this.briefs >= this.maxBriefs)
      return withoutPlan("not_asked", `One run sends ${count(this.maxBriefs, "brief")} at most. --max changes that.`);
    const commission = commissionFor(context, members, settings);
    const obstacle = this.whyNot(commission);
    if (obstacle !== null) return withoutPlan("not_asked", obstacle);
    this.briefs++;
    if (settings.dryRun && !this.isPlaceholder)
      return withoutPlan("would_ask", `The ${engagement.writer.name} writer would be asked.`);
    const fix = await writeFix(context, engagement, commission).catch((error) => this.learnFrom(error, commission));
    return settle(context, await prove(context, fix, settings), settings);
  }

  private whyNot({ briefing: { scope, members }, brief }: Commission): string | null {
    const { store } = this.context;
    const byHand = "`propose` asks again.";
    if (scope.kind === "project" && !existsSync(scope.root)) return `${scope.root} is not on this machine.`;
    const written = fixesFor(store, members).filter(({ source }) => source === "model").length;
    if (written >= MAX_WRITTEN_FIXES) return `${written} written fixes have not settled it. ${byHand}`;
    const isRepeat = wasFruitless(store.home, this.engagement.writer, brief);
    return isRepeat ? `The writer has had this very brief, and gave no fix. ${byHand}` : null;
  }

  private learnFrom(error: unknown, { brief }: Commission): never {
    const isAboutTheBrief =
      error instanceof FlywheelError && ["no_fix_known", "bad_reply", "writer_refused"].includes(error.code);
    if (!isAboutTheBrief) this.hasFailed = true;
    else if (!this.isPlaceholder) noteFruitless(this.context.store.home, this.engagement.writer, brief);
    throw error;
  }
}

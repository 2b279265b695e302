import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Call } from "../../core/model/call.js";
import type { LedgerEntry } from "../../core/model/decision.js";
import type { LabelledEpisode } from "../../core/model/episode.js";
import type { Machine } from "../../core/model/machine.js";
import { harvest } from "../../diagnose/harvest/harvest.js";
import type { WriteResult } from "../../fix/apply/apply.js";
import { undoFix } from "../../fix/apply/undo.js";
import { asRecorded, readLedgerLines } from "../../fix/attest/ledger-file.js";
import { type LedgerVerification, verifyLedger } from "../../fix/attest/verify.js";
import { Store } from "../../platform/store/store.js";
import { EVERYTHING } from "../../platform/store/tables/selection.js";
import { packagePath } from "../../platform/system/package.js";
import { withScratchFolder } from "../../platform/system/scratch.js";
import { type Summary, summarise } from "../../report/queries/summary.js";
import { type LoopReport, runLoop } from "../loop/loop.js";

export interface DemoReport {
  /** The transcripts are made up. Everything done with them is real. */
  readonly samples: true;
  readonly summary: Summary;
  /** Oldest first. */
  readonly episodes: readonly (LabelledEpisode & { readonly calls: readonly Call[] })[];
  readonly loop: LoopReport;
  readonly undone: readonly WriteResult[];
  /** Whether the project's instructions were, after the undo, byte for byte as at the start. */
  readonly restored: boolean;
  readonly decisions: readonly LedgerEntry[];
  readonly ledger: LedgerVerification;
}

/** The real loop on a scratch project, home and store, all gone afterwards. It inherits only PATH. */
export function runDemo(path: string | undefined): Promise<DemoReport> {
  return withScratchFolder(async (scratch) => {
    const [project, userHome] = [join(scratch, "shop"), join(scratch, "home")];
    laySamples(project, userHome);
    // The sample project needs `node`, which may not be on the PATH.
    mkdirSync(join(scratch, "bin"));
    symlinkSync(process.execPath, join(scratch, "bin", "node"));
    const env = { PATH: [join(scratch, "bin"), path ?? ""].join(delimiter) };
    const machine: Machine = { env, userHome, platform: process.platform };
    const context = { store: new Store(join(userHome, ".flywheel")), machine, now: Date.now };
    const instructions = (): Buffer => readFileSync(join(project, "AGENTS.md"));
    try {
      const original = instructions();
      await harvest(context.store, machine);
      const summary = summarise(context, EVERYTHING, 10);
      const loop = await runLoop(context, { mode: "auto", apply: true });
      const applied = context.store.fixes.list().filter(({ state }) => state === "applied");
      const undone = applied.map((fix) => undoFix(context, fix));
      return {
        samples: true,
        summary,
        episodes: episodesIn(context.store),
        loop,
        undone,
        restored: instructions().equals(original),
        decisions: readLedgerLines(context.store).flatMap(({ entry }) => (entry ? asRecorded(entry) : [])),
        ledger: verifyLedger(context.store),
      };
    } finally {
      context.store.close();
    }
  });
}

function episodesIn(store: Store): DemoReport["episodes"] {
  const episodes = [...store.episodes.select(EVERYTHING)].sort((a, b) => a.startedAt - b.startedAt);
  return episodes.map((episode) => ({ ...episode, calls: store.calls.ofEpisode(episode.id) }));
}

function laySamples(project: string, userHome: string): void {
  cpSync(packagePath("samples", "project"), project, { recursive: true });
  // Marks the project's root, even if the temporary folder lies inside some repository.
  mkdirSync(join(project, ".git"));
  const folders = { "claude-code": ".claude/projects/shop", codex: ".codex/sessions" };
  for (const [client, folder] of Object.entries(folders)) {
    mkdirSync(join(userHome, folder), { recursive: true });
    for (const name of readdirSync(packagePath("samples", client))) {
      const transcript = readFileSync(packagePath("samples", client, name), "utf8");
      writeFileSync(
        join(userHome, folder, name),
        transcript.replaceAll("/sample/shop", () => JSON.stringify(project).slice(1, -1)),
      );
    }
  }
}

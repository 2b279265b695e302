import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { editsInstructions } from "../../core/model/change.js";
import { isBlock } from "../../core/text-edit/editor.js";
import { ADVICE_FORMAT, type AdviceFile, type Answer, advicePath, wordsIn } from "../home/advice-file.js";
import { homePath } from "../home/layout.js";
import type { Database } from "../store/database.js";
import type { Clusters, ShellSignature } from "../store/tables/clusters.js";
import type { Fixes } from "../store/tables/fixes.js";
import { namesIn } from "../system/files.js";
import { type Decisions, selectAdvice } from "./selection.js";

interface Sources extends Decisions {
  readonly home: string;
  readonly isLive: boolean;
  readonly fixes: Fixes;
  readonly clusters: Clusters;
}

/** Keeps the hook's advice files in step with the store. */
export class AdvicePublisher {
  constructor(
    private readonly db: Database,
    private readonly store: Sources,
  ) {}

  isOnFor(client: string): boolean {
    return existsSync(advicePath(this.store.home, client));
  }

  turn(client: string, on: boolean): void {
    const path = advicePath(this.store.home, client);
    // Under the lock, so that another process's refresh neither brings the file back nor is overwritten.
    this.db.transaction(() => (on ? this.write([path]) : rmSync(path, { force: true })));
  }

  /** Call it at any change to a fix, its evidence or its cluster. What is rolled back is never published. */
  refresh(): void {
    if (this.store.isLive) this.db.afterCommit(this.rewrite);
  }

  private readonly rewrite = (): void => {
    if (this.listFiles().length > 0) this.db.transaction(() => this.write(this.listFiles()));
  };

  private listFiles(): string[] {
    const folder = homePath(this.store.home, "advice");
    return namesIn(folder).flatMap((name) => (name.endsWith(".json") ? join(folder, name) : []));
  }

  private write(paths: readonly string[]): void {
    const file: AdviceFile = { format: ADVICE_FORMAT, answers: this.answers() };
    mkdirSync(homePath(this.store.home, "advice"), { recursive: true, mode: 0o700 });
    for (const path of paths) writeFileAtomic.sync(path, `${JSON.stringify(file, null, 2)}\n`, { mode: 0o600 });
  }

  private answers(): Answer[] {
    return [...this.store.fixes.byCluster()].flatMap(([cluster, fixes]) => {
      const { advised, trials } = selectAdvice(this.store, fixes);
      const signatures = advised.length > 0 ? this.store.clusters.listShellSignatures(cluster) : [];
      return advised.flatMap((fix) => {
        const { scope, advice } = fix;
        const isLanded = editsInstructions(fix) && isBlock(fix.edit) && fix.state === "applied";
        const note = isLanded ? { note: { path: fix.edit.path, lines: fix.edit.lines } } : {};
        return signatures.map((row) => ({ scope, advice, ...note, signature: row[0], clues: cluesOf(row), trials }));
      });
    });
  }
}

/** The signature's words that every recorded error has too, or else the longest word that those errors share. */
function cluesOf([, formatted, lines]: ShellSignature): string[] {
  const [first = [], ...others] = lines.map(wordsIn);
  const shared = [...first].filter((word) => word !== "redacted" && others.every((words) => words.has(word)));
  const named = shared.filter((word) => wordsIn(formatted).has(word));
  return named.length > 0 ? named : shared.sort((a, b) => b.length - a.length).slice(0, 1);
}

import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { editsInstructions } from "../../core/model/change.js";
import { isBlock } from "../../core/text-edit/editor.js";
import { ADVICE_FORMAT, type AdviceFile, type Answer, advicePath, wordsIn } from "../home/advice-file.js";
import { homePath } from "../home/layout.js";
import type { Database } from "./database.js";
import type { StoredFieldTrials } from "./field.js";
import type { Journal } from "./journal.js";
import { FORMATTED_SIGNATURE, IS_FAILURE_OF_CALL } from "./tables/call-rows.js";
import type { Fixes } from "./tables/fixes.js";
import type { Forgotten } from "./tables/forgotten.js";
import { isVouchedFor } from "./vouched.js";

interface Sources {
  readonly home: string;
  readonly isLive: boolean;
  readonly fixes: Fixes;
  readonly field: StoredFieldTrials;
  readonly forgotten: Forgotten;
  readonly journal: Journal;
}

type SignatureRow = [id: string, formatted: string, tellingLines: string[]];

/** Keeps the hook's advice files in step with the store. */
export class PublishedAdvice {
  constructor(
    private readonly db: Database,
    private readonly store: Sources,
  ) {}

  isOnFor(agent: string): boolean {
    return existsSync(advicePath(this.store.home, agent));
  }

  turn(agent: string, on: boolean): void {
    const path = advicePath(this.store.home, agent);
    // Under the lock, so that another process's refresh neither brings the file back nor is overwritten.
    this.db.transaction(() => (on ? this.write([path]) : rmSync(path, { force: true })));
  }

  /** Call it at any change to a fix, its evidence or its cluster. What is rolled back is never published. */
  refresh(): void {
    if (this.store.isLive) this.db.afterCommit(this.rewrite);
  }

  private readonly rewrite = (): void => {
    if (this.paths().length > 0) this.db.transaction(() => this.write(this.paths()));
  };

  private paths(): string[] {
    const folder = homePath(this.store.home, "advice");
    const names = existsSync(folder) ? readdirSync(folder) : [];
    return names.filter((name) => name.endsWith(".json")).map((name) => join(folder, name));
  }

  private write(paths: readonly string[]): void {
    const file: AdviceFile = { format: ADVICE_FORMAT, answers: this.answers() };
    mkdirSync(homePath(this.store.home, "advice"), { recursive: true, mode: 0o700 });
    for (const path of paths) writeFileAtomic.sync(path, `${JSON.stringify(file, null, 2)}\n`, { mode: 0o600 });
  }

  /** A project's own advice comes before the machine's. */
  private answers(): Answer[] {
    const { fixes, field, forgotten, journal } = this.store;
    const running = field.running();
    const answers = [...fixes.byCluster()].flatMap(([cluster, own]) => {
      const trials = running.filter(({ fix }) => own.some(({ id }) => id === fix)).map(({ id }) => id);
      const vouched = own.filter((fix) => isVouchedFor(fix, journal) && !forgotten.has("fix", fix.id));
      const signatures = vouched.length > 0 ? this.shellSignaturesOf(cluster) : [];
      return vouched.flatMap((fix) => {
        const { scope, advice } = fix;
        const isLanded = editsInstructions(fix) && isBlock(fix.edit) && fix.state === "applied";
        const note = isLanded ? { note: { path: fix.edit.path, lines: fix.edit.lines } } : {};
        return signatures.map((row) => ({ scope, advice, ...note, signature: row[0], clues: cluesOf(row), trials }));
      });
    });
    return answers.sort((a, b) => Number(a.scope.kind === "machine") - Number(b.scope.kind === "machine"));
  }

  private shellSignaturesOf(cluster: string): SignatureRow[] {
    const sql = `SELECT json_group_array(json_array(id, formatted, json(lines))) FROM (
      SELECT s.id, ${FORMATTED_SIGNATURE} AS formatted, json_group_array(DISTINCT o.message) AS lines
      FROM observations o JOIN signatures s ON s.id = o.signature JOIN calls c ON ${IS_FAILURE_OF_CALL}
      WHERE o.cluster = ? AND c.kind = 'shell' AND NOT o.stopped GROUP BY s.id)`;
    return this.db.json(sql, cluster);
  }
}

/** The signature's words that every recorded error has too, or else the longest word that those errors share. */
function cluesOf([, formatted, lines]: SignatureRow): string[] {
  const [first = [], ...others] = lines.map(wordsIn);
  const shared = [...first].filter((word) => word !== "redacted" && others.every((words) => words.has(word)));
  const named = shared.filter((word) => wordsIn(formatted).has(word));
  return named.length > 0 ? named : shared.sort((a, b) => b.length - a.length).slice(0, 1);
}

// Lets a small open model learn on the easy suite, and prints its sealed scores. Run it again to resume.
// usage: node bench/learn.mjs FOLDER [--threads N] [--table]
// It needs Linux, bubblewrap, micromamba, Python, CMake and a C++ compiler. See docs/methods.md.
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { Flywheel } from "../dist/index.js";
import { withServer } from "./learn/server.mjs";
import { report } from "./learn/table.mjs";

const MODEL = "SmolLM2-360M-Instruct";
const SEEDS = [1, 2, 3];
const WRITERS = ["quote", "openai"];
const SIZES = { rollouts: 1, rounds: 1, lessonsPerRound: 3, trainTasks: 18, validationTasks: 21, maxPairs: 30 };
const SLOTS = 4;

const { values, positionals } = parseArgs({
  options: { threads: { type: "string", default: "1" }, table: { type: "boolean" } },
  allowPositionals: true,
});
if (positionals.length !== 1) throw new Error("usage: node bench/learn.mjs FOLDER [--threads N] [--table]");
const folder = resolve(positionals[0]);
const userHome = join(folder, "user");
mkdirSync(userHome, { recursive: true });
const flywheel = new Flywheel({ home: join(folder, "flywheel"), env: { HOME: userHome, PATH: process.env.PATH } });

/** The writers take turns, so that a benchmark which is stopped early has as many replicates of each. */
async function learnAll(baseUrl) {
  let made = 0;
  for (const seed of SEEDS) {
    for (const llm of WRITERS) {
      const log = (text) => console.error(`${new Date().toISOString()} ${llm}, seed ${seed}: ${text}`);
      await flywheel.learning.run({
        ...SIZES,
        ...(llm === "openai" && { model: MODEL, baseUrl, writerTokens: 32, writerTimeoutMs: 600_000 }),
        llm,
        seed,
        suite: "easy",
        agent: { driver: "openai", model: MODEL, baseUrl },
        concurrency: SLOTS,
        target: join(userHome, "AGENTS.md"),
        onLesson: ({ outcome, text }) => log(`${outcome}: ${text}`),
        onRun: () => ++made % 50 === 0 && log(`${made} runs in all`),
      });
    }
  }
}

if (!values.table) {
  const prepare = fileURLToPath(new URL("learn/prepare.sh", import.meta.url));
  execFileSync("sh", [prepare, folder, MODEL], { stdio: ["ignore", 2, 2] });
  // Under a stricter mask, every new folder would be private without a lesson.
  process.umask(0o022);
  await withServer({ folder, model: MODEL, threads: Number(values.threads), slots: SLOTS }, learnAll);
}
console.log(report(flywheel.learning.list(), WRITERS));
flywheel.close();

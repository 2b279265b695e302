// The same controlled experiment in each sandbox: six broken projects, A/A first, then broken against fixed.
// usage: node bench/sandboxes.mjs [--in HOME] [SANDBOX…]    (needs Node, Python and make in the sandbox)
// A SANDBOX is bubblewrap, runtime, stand-in (Daytona's SDK on loopback) or daytona (the service of DAYTONA_API_KEY).
import { randomUUID } from "node:crypto";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { build } from "esbuild";
import { startDaytona } from "../test/support/daytona.mjs";
import { PATH, write } from "./replay/machine.mjs";
import node from "./replay/node.mjs";
import python from "./replay/python.mjs";
import shell from "./replay/shell.mjs";

const CONCURRENCY = 2;
const MOST_ROUNDS = 15;
/** Two of each language, whose command's exit code says whether they work, and whose fix lies within the project. */
const CHOSEN = ["generated file", "ES modules", "settings file", "a Makefile", "not executable", "wrong folder"];
const PROJECTS = CHOSEN.map((words) => [...node, ...python, ...shell].find(({ name }) => name.includes(words)));

const { values, positionals } = parseArgs({ options: { in: { type: "string" } }, allowPositionals: true });
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "flywheel-bench-")));
const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));

async function loadParts() {
  const outfile = join(scratch, "parts.mjs");
  symlinkSync(pathOf("../node_modules"), join(scratch, "node_modules"));
  const banner = {
    js: 'import { createRequire as __load } from "node:module"; const require = __load(import.meta.url);',
  };
  const settings = { bundle: true, platform: "node", format: "esm", mainFields: ["module", "main"], banner };
  await build({ ...settings, entryPoints: [pathOf("sandboxes/parts.ts")], outfile });
  return import(pathToFileURL(outfile));
}

const parts = await loadParts();
const machine = { env: { PATH, LANG: "C.UTF-8" }, userHome: join(scratch, "home"), platform: process.platform };
const daytonaWith = (env) =>
  new parts.Daytona({ machine: { ...machine, env }, hidden: [] }, { concurrency: CONCURRENCY });

const SANDBOXES = {
  bubblewrap: () => ({ sandbox: new parts.Bubblewrap("bwrap", { machine, hidden: [] }) }),
  runtime: () => ({ sandbox: new parts.SandboxRuntime(parts.findSandboxRuntime(), { machine, hidden: [] }) }),
  "stand-in": async () => {
    const service = await startDaytona();
    return { sandbox: daytonaWith(service.env), service };
  },
  daytona: () => ({ sandbox: daytonaWith(process.env) }),
};

/** A scripted agent applies the project's right fix, or does nothing. The check is the command that had failed. */
function jobFor(workspace, { name, files, command, right }, isFixed) {
  const script = isFixed && right.setup ? [{ command: right.setup }] : [];
  const edited =
    isFixed && right.path ? [{ path: right.path, text: files[right.path].replace(right.find, right.replace) }] : [];
  return {
    agent: { driver: "fake" },
    task: { id: name, prompt: "Get it working.", workspace, script, check: { command, files: [] } },
    delivery: { ...parts.NO_DELIVERY, files: edited },
    limits: { timeoutMs: 120_000, turns: 5 },
  };
}

/** Not `addFiles`, which would make a script executable and so mend one of the projects. */
function snapshotOf(snapshots, files) {
  return snapshots.make((folder) => {
    for (const [path, text] of Object.entries(files)) write(join(folder, path), text);
  });
}

/** `fixedIn(round)` says for each arm whether its project is fixed. */
async function compare(executor, experiment, fixedIn) {
  const workspaces = await Promise.all(PROJECTS.map(({ files }) => snapshotOf(executor.snapshots, files)));
  const expected = new Map();
  function* plan() {
    for (let repeat = 0; repeat < MOST_ROUNDS; repeat++) {
      for (const [index, project] of PROJECTS.entries()) {
        const arms = Object.entries(fixedIn(repeat)).map(([arm, isFixed]) => {
          const job = { ...jobFor(workspaces[index], project, isFixed), experiment, arm, repeat };
          expected.set(job, isFixed);
          return [arm, job];
        });
        yield Object.fromEntries(arms);
      }
    }
  }
  const passes = ({ result }) => result.check.passed;
  const { judgement, pairs, leftOut } = await parts.testPairs(executor, plan(), { passes });
  const runs = pairs.flatMap((pair) => Object.values(pair.runs));
  const wrong = runs.filter((run) => passes(run) !== expected.get(run.job));
  for (const { job, result } of wrong) console.error(`WRONG ${job.task.id} (${job.arm}): ${result.check.output}`);
  const { verdict, delta, interval } = judgement;
  const range = Object.values(interval).map((end) => end.toFixed(2));
  const summary = `${verdict}, ${delta.toFixed(2)} [${range.join(", ")}], ${pairs.length} pairs`;
  return { verdict, summary, runs: runs.length, faults: wrong.length + leftOut };
}

async function measure(name, store) {
  const { sandbox, service } = await SANDBOXES[name]();
  const snapshots = parts.snapshotsIn(store.home);
  const run = (job, signal) => parts.executeRun(job, { sandbox, snapshots, machine, rules: [] }, signal);
  const runner = { concurrency: CONCURRENCY, run };
  const executor = new parts.RunExecutor({ store, machine, now: Date.now }, runner, new parts.Budget({}), snapshots);
  const experiment = `sandboxes-${name}-${randomUUID().slice(0, 8)}`;
  const start = performance.now();
  try {
    const same = await compare(executor, `${experiment}-aa`, (round) => ({
      control: round % 2 === 1,
      treated: round % 2 === 1,
    }));
    const fixed = await compare(executor, experiment, () => ({ control: false, treated: true }));
    const gold = [`${experiment}-aa`, experiment]
      .flatMap((each) => store.runs.of(each))
      .filter(({ result }) => result.check);
    const [runs, faults] = [same.runs + fixed.runs, same.faults + fixed.faults];
    if (same.verdict !== "no_effect" || fixed.verdict !== "helped" || faults > 0) process.exitCode = 1;
    return {
      "A/A": same.summary,
      "broken against fixed": fixed.summary,
      "wrong or crashed": `${faults} of ${runs}`,
      "gold episodes": gold.length,
      seconds: Math.round((performance.now() - start) / 1000),
    };
  } finally {
    await sandbox.close?.();
    if (service)
      console.log(
        `The stand-in made ${service.created.length} sandboxes for ${executor.spent.runs} runs, at most ${service.peak} at once. ${service.sandboxes.size} are left.`,
      );
    await service?.close();
  }
}

try {
  const names = positionals.length > 0 ? positionals : ["bubblewrap", "runtime", "stand-in"];
  const unknown = names.find((name) => !Object.hasOwn(SANDBOXES, name));
  if (unknown) throw new Error(`There is no sandbox ${unknown}. Choose from ${Object.keys(SANDBOXES).join(", ")}.`);
  mkdirSync(machine.userHome);
  const store = new parts.Store(resolve(values.in ?? join(scratch, "store")));
  const rows = {};
  for (const name of names) rows[name] = await measure(name, store);
  store.close();
  console.table(rows);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}

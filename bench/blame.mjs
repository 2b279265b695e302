// Blames 40 seeded runs with a planted mistake, in the sandbox, and exits with 1 if a target is missed.
// usage: node bench/blame.mjs [SEED]    (needs a build, and a sandbox)
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { plantedCases } from "./blame/cases.mjs";
import { importSource } from "./source.mjs";

const TARGET = { accuracy: 0.9, shareOfRollouts: 0.5 };
const DRAWS = 100;
const MOST_PER_STATE = 12;

const seed = process.argv[2] ?? "1";
const { Flywheel, NO_DELIVERY, Store, beliefFrom, seededRandom, withExecutor } =
  await importSource("bench/blame/internals.ts");
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "flywheel-bench-")));
const env = { HOME: scratch, PATH: process.env.PATH };
const flywheel = new Flywheel({ env });
const store = new Store(flywheel.home);
const workspace = { store, machine: { env, userHome: scratch, platform: process.platform }, now: Date.now };

/** Takes the planted steps in the sandbox, and stores the run with its check's result. */
function record({ script, check, commands }, index) {
  const call = { tool: "shell", kind: "shell", verbatim: true, status: "ok", exitCode: 0, output: "", failure: null };
  return withExecutor(workspace, {}, async (executor) => {
    const job = {
      experiment: `planted ${seed}`,
      arm: "planted",
      repeat: 0,
      agent: { driver: "fake" },
      task: { id: `ledger-${index}`, prompt: "Publish.", workspace: executor.snapshots.addFiles([]), script, check },
      delivery: NO_DELIVERY,
      after: commands.map((input) => ({ ...call, input })),
      limits: { timeoutMs: 600_000, turns: 100 },
    };
    for await (const run of executor.results([job])) return run;
  });
}

/**
 * Trying every step, with every advantage: it is told that some step is to blame, so it skips the first and the last
 * state, and it reads its results with the bisection's own model. The results are drawn from the exact chances.
 */
function everyStep({ steps, chanceAfter }, perState, random) {
  const probes = Array.from({ length: steps + 1 }, (_, taken) => {
    const tries = taken === 0 || taken === steps ? 0 : perState;
    const passed = Array.from({ length: tries }).filter(() => random() < chanceAfter(taken)).length;
    return { passed, failed: tries - passed };
  });
  const chances = beliefFrom(probes).chances.slice(1, -1);
  return 1 + chances.indexOf(Math.max(...chances));
}

const mean = (items, amountOf) => items.reduce((total, item) => total + amountOf(item), 0) / items.length;
const percent = (share) => `${(100 * share).toFixed(1)}%`;

const cases = plantedCases(seededRandom(seed));
const results = [];
try {
  for (const [index, planted] of cases.entries()) {
    const finding = await flywheel.runs.blame((await record(planted, index)).id);
    const { steps, reliability, mends, mistake } = planted;
    results.push({ ...planted, finding });
    console.log(
      `${steps} steps, reliability ${reliability}, mends ${mends}: planted ${mistake}, named ${finding.step ?? finding.outcome}` +
        ` (${percent(finding.probability)}, ${finding.range.join(" to ")}) in ${finding.rollouts} rollouts`,
    );
  }
} finally {
  flywheel.close();
  store.close();
  rmSync(scratch, { recursive: true, force: true });
}

const accuracy = mean(results, ({ mistake, finding }) => finding.step === mistake);
const covered = mean(results, ({ mistake, finding: { range } }) => range[0] <= mistake && mistake <= range[1]);
const rollouts = mean(results, ({ finding }) => finding.rollouts);
console.log(
  `\nBisection: ${percent(accuracy)} right, ${percent(covered)} in range, ${rollouts.toFixed(1)} rollouts a run`,
);

const probes = results.flatMap(({ finding, chanceAfter }) =>
  finding.probes.map(({ after, passed, failed }) => ({ passed, expected: (passed + failed) * chanceAfter(after) })),
);
const [passes, expected] = ["passed", "expected"].map((key) => probes.length * mean(probes, (probe) => probe[key]));
console.log(
  `Continuations that passed in the sandbox: ${passes.toFixed()}. By the exact chances: ${expected.toFixed()}.`,
);

const random = seededRandom(`every step ${seed}`);
const draws = Array.from({ length: DRAWS }, () => cases).flat();
const baselines = Array.from({ length: MOST_PER_STATE }, (_, index) => ({
  perState: index + 1,
  accuracy: mean(draws, (planted) => everyStep(planted, index + 1, random) === planted.mistake),
  rollouts: mean(cases, ({ steps }) => (index + 1) * (steps - 1)),
}));
for (const each of baselines)
  console.log(
    `Every step ${each.perState} times: ${percent(each.accuracy)} right, ${each.rollouts.toFixed(1)} rollouts a run`,
  );

const shareAt = (wanted) => rollouts / (baselines.find((each) => each.accuracy >= wanted) ?? baselines.at(-1)).rollouts;
console.log(`Bisection takes ${percent(shareAt(accuracy))} of what every step needs to be as accurate,`);
console.log(`and ${percent(shareAt(TARGET.accuracy))} of what it needs to reach ${percent(TARGET.accuracy)}.`);
if (accuracy < TARGET.accuracy || shareAt(accuracy) > TARGET.shareOfRollouts) process.exitCode = 1;

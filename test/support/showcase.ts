import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DAY_MS } from "../../src/core/model/periods.js";
import { judgePairs } from "../../src/core/stats/pairs.js";
import { seededRandom } from "../../src/core/stats/random.js";
import { listClusters, readFailures } from "../../src/diagnose/cluster/clusters.js";
import { harvest } from "../../src/diagnose/harvest/harvest.js";
import { applyFix } from "../../src/fix/apply/apply.js";
import { CurrentReach } from "../../src/fix/delivery/reach.js";
import { measureFix, recordEvidence } from "../../src/measure/proofs/measure.js";
import { Store } from "../../src/platform/store/store.js";
import { EVERYTHING } from "../../src/platform/store/tables/selection.js";
import { Flywheel } from "../../src/workflows/api/flywheel.js";
import { propose } from "../../src/workflows/loop/propose.js";
import { claudeRecords, codexRecords, fails, ok, prompt, toJsonl, tool } from "./transcripts.js";

/** A made-up store with something for every view of the atlas: ten weeks of sessions, fixes, trials and a learning run. */

const DAYS = 70;
export const FIRST_DAY = Date.parse("2026-03-02T09:00:00Z");
const LANDING_DAY = 42;
const PROJECTS = ["storefront", "billing-api", "data-jobs"];
const MODELS = ["claude-sonnet-4-5", "claude-opus-4-5", "acme-tuned-7"];
const ROUTINE = ["ls src", "python3 scripts/lint.py", "git status"];

const missing = (name) => `bash: line 1: ${name}: command not found`;
const edit = (error?) => tool("Edit", { file_path: "src/cart.ts", old_string: "a", new_string: "b" }, error);

/** Each with its chance in a session before and after the fixes land, and the one project that has it, if only one does. */
const MISTAKES = [
  [
    0.6,
    0,
    null,
    [fails("python scripts/seed.py", missing("python"), 127), ok("which python3"), ok("python3 scripts/seed.py")],
  ],
  [0.4, 0.35, null, [edit("String to replace not found in file."), tool("Read", { file_path: "src/cart.ts" }), edit()]],
  [0.7, 0.6, "billing-api", [fails("pytest -q", missing("pytest"), 127), ok("uv run pytest -q", "12 passed")]],
  [
    0.5,
    0.3,
    "storefront",
    [fails("./check.sh", "bash: line 1: ./check.sh: Permission denied", 126), ok("sh ./check.sh")],
  ],
  [0.15, 0.2, null, [fails("timeout 60 make", missing("timeout"), 127), ok("make")]],
  [0.1, 0.1, null, [fails("git sw main", "git: 'sw' is not a git command. See 'git --help'."), ok("git switch main")]],
  [
    0.3,
    0.3,
    null,
    [fails("npm test", "Tests: 1 failed, 11 passed, 12 total"), ok("npm test", "Tests: 12 passed, 12 total")],
  ],
];

function stepsOf(day, project, random) {
  const mistakes = MISTAKES.filter(
    ([before, after, only]) => (only ?? project) === project && random() < (day < LANDING_DAY ? before : after),
  );
  const rare = day % 11 === 5 ? [fails(`ledgerctl${day} sync`, missing(`ledgerctl${day}`), 127)] : [];
  const routine = Array.from({ length: 12 }, (_none, index) => ok(ROUTINE[index % ROUTINE.length]));
  return [
    prompt("Add a discount code to the checkout"),
    ...routine,
    ...mistakes.flatMap((each) => each[3]),
    ...rare,
  ].map((step) => ({ ...step, seconds: 1 + Math.round(random() * 20_000) / 1000 }));
}

/** `extra` are the steps of three more sessions. */
export async function createShowcase({ sessionsPerDay = 1, extra = [] } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "flywheel-test-")));
  const userHome = join(root, "marguerite");
  const env = { HOME: userHome, PATH: "/usr/bin:/bin" };
  const random = seededRandom("showcase");
  const pathOf = (project) => join(userHome, "code", project);
  for (const project of PROJECTS) mkdirSync(join(pathOf(project), ".git"), { recursive: true });
  writeFileSync(join(pathOf("storefront"), "CLAUDE.md"), "# Storefront\n\nPrices are in cents.\n");

  let sessions = 0;
  function addSession(day, project, steps, isCodex = false) {
    const session = `5e55104d-${++sessions}`;
    const start = new Date(FIRST_DAY + day * DAY_MS + sessions * 60_000).toISOString();
    const options = { session, start, cwd: pathOf(project), extra: { gitBranch: "feature/gift-cards" } };
    const records = isCodex
      ? codexRecords({ ...options, steps: steps.filter((step) => !step.tool) })
      : claudeRecords({ ...options, steps });
    const folder = join(userHome, isCodex ? ".codex/sessions" : ".claude/projects/p");
    const model = MODELS[Math.floor(random() * MODELS.length)];
    mkdirSync(folder, { recursive: true });
    writeFileSync(
      join(folder, `${session}.jsonl`),
      toJsonl(records).replaceAll('"model":"sample"', `"model":"${model}"`),
    );
  }
  for (let index = 0; index < DAYS * sessionsPerDay; index++) {
    const [day, project] = [Math.floor(index / sessionsPerDay), PROJECTS[index % PROJECTS.length]];
    addSession(day, project, stepsOf(day, project, random), index % 5 === 4);
  }
  for (const day of extra.length > 0 ? [60, 61, 62] : []) addSession(day, "data-jobs", extra);

  let day = LANDING_DAY - 0.2;
  const store = new Store(join(userHome, ".flywheel"));
  const context = {
    store,
    machine: { env, userHome, platform: process.platform },
    now: () => FIRST_DAY + day * DAY_MS,
  };
  await harvest(store, context.machine);
  const clusters = listClusters(store, EVERYTHING, new CurrentReach(context));
  const fixFor = (word, kind = "note") => {
    const { id } = clusters.find(({ title }) => title.includes(word));
    return propose(context, readFailures(store, id, EVERYTHING), { kind });
  };
  const fixes = { helped: await fixFor("`python`"), ignored: await fixFor("check.sh") };
  addTrials(context, fixes.helped);
  for (const fix of Object.values(fixes)) applyFix(context, fix, true);
  day = DAYS;
  Object.assign(fixes, { note: await fixFor("`pytest`"), guard: await fixFor("`timeout`", "guard") });
  await measureFix(context, fixes.guard);
  addFieldTrial(context, fixes.ignored);
  addLearning(context);

  const flywheel = new Flywheel({ env });
  function remove() {
    flywheel.close();
    store.close();
    rmSync(root, { recursive: true, force: true });
  }
  return { root, env, context, flywheel, fixes, pathOf, remove };
}

function addTrials(context, fix) {
  const at = new Date(context.now()).toISOString();
  const arm = (passed) => ({
    run: "run",
    passed,
    metFailure: !passed,
    didJob: true,
    detour: { calls: 0, seconds: 0, tokens: 0 },
  });
  const pairs = Array.from({ length: 30 }, (_none, task) => ({
    task,
    control: task % 3 === 0,
    treated: task % 15 !== 1,
  }));
  const judgement = judgePairs(pairs);
  for (const simulated of [true, false]) {
    context.store.trials.save({
      id: `tr_${simulated}`,
      cluster: fix.cluster,
      fix: fix.id,
      kind: fix.kind,
      treatment: "fix",
      measure: "pass",
      ...judgement,
      simulated,
      agent: simulated ? { driver: "fake" } : { driver: "claude", model: MODELS[2] },
      suite: null,
      attempt: 1,
      alpha: 0.05,
      voidPairs: [],
      stop: "decided",
      startedAt: at,
      updatedAt: at,
      tasks: pairs.map(({ task }) => ({ id: String(task), prompt: "Add a discount code" })),
      pairs: pairs.map(({ task, control, treated }) => ({
        task: String(task),
        control: arm(control),
        treated: arm(treated),
      })),
    });
  }
  const { verdict, delta, interval } = judgement;
  const figures = { delta, low: interval[0], high: interval[1] };
  recordEvidence(context, fix, {
    method: "trial",
    verdict,
    detail: "28 of 30 runs passed with it, and 10 without.",
    figures,
    runs: [],
  });
}

function addFieldTrial({ store, now }, fix) {
  const design = {
    agents: ["claude-code"],
    outcome: "recurrence",
    ceiling: 1,
    alpha: 0.05,
    smallestEffect: 0.1,
    takenOut: [],
  };
  store.field.add({ id: "ft_1", fix: fix.id, design, seed: "seed", startedAt: now() - 20 * DAY_MS, deadline: now() });
  for (let place = 0; place < 40; place++) {
    const failures = Number(place % 3 === 0);
    store.field.saveEnrolment("ft_1", {
      place,
      arm: place % 2 ? "treated" : "control",
      agent: "claude-code",
      sessions: [`enrolled-${place}`],
      state: "counted",
      failures,
      detour: { calls: failures, seconds: 0, tokens: 0 },
    });
  }
  store.field.end("ft_1", { reason: "deadline", at: now() });
  store.field.finish("ft_1", []);
}

function addLearning({ store, now }) {
  const score = (rate) => ({ rate, interval: [rate - 0.14, rate + 0.12], passed: rate * 50, tasks: 50 });
  const gain = (verdict, delta) => ({ verdict, delta, interval: [delta - 0.2, delta + 0.2], pairs: 50, tasks: 50 });
  store.learning.save({
    id: "lr_1",
    suite: { name: "acme-invoices" },
    agent: { driver: "fake" },
    simulated: true,
    seed: 1,
    rollouts: 4,
    ending: "rounds",
    updatedAt: new Date(now()).toISOString(),
    sealed: { baseline: score(0.3), final: score(0.76), gain: gain("helped", 0.46) },
    curve: [0.32, 0.58, 0.58, 0.8].map((rate, round) => ({ ...score(rate), round, lessons: Math.ceil(round / 2) })),
    lessons: [
      { text: "Round money half to even.", outcome: "kept", round: 1, validation: gain("helped", 0.26) },
      { text: "Think before you answer.", outcome: "refused", round: 2, validation: gain("inconclusive", 0) },
      { text: "Write dates as ISO 8601.", outcome: "kept", round: 3, validation: gain("helped", 0.22) },
    ],
  });
}

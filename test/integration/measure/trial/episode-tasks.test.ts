import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { clusterIdOf } from "../../../../src/core/model/signature.js";
import { forecastPairs } from "../../../../src/core/stats/forecast.js";
import { judgePairs } from "../../../../src/core/stats/pairs.js";
import { seededRandom } from "../../../../src/core/stats/random.js";
import { readFailures } from "../../../../src/diagnose/cluster/clusters.js";
import { HELD_OUT_SHARE, isSealed } from "../../../../src/fix/propose/criterion.js";
import { snapshotsIn } from "../../../../src/measure/runs/executor.js";
import { didJobOf } from "../../../../src/measure/trial/job.js";
import { alphaFor, judgeTrial } from "../../../../src/measure/trial/judge.js";
import { settingsOf } from "../../../../src/measure/trial/options.js";
import { createMembershipTest, pairOf } from "../../../../src/measure/trial/outcome.js";
import { designTrial } from "../../../../src/measure/trial/plan.js";
import { armsOf } from "../../../../src/measure/trial/subject.js";
import { Store } from "../../../../src/platform/store/store.js";
import { EVERYTHING } from "../../../../src/platform/store/tables/selection.js";
import { drafting, machineOf, skill } from "../../../support/drafts.js";
import { skipStoreCopies } from "../../../support/store-copies.js";
import { fails, ok, prompt } from "../../../support/transcripts.js";
import { commit, greetingWorld } from "../../../support/trials.js";
import { createWorld, GREET_MISTAKE, GREET_SCRIPT, OWN_CLAUDE_MD, SCRIPT_MISTAKE } from "../../../support/world.js";
import { NOTE, scriptedWriter } from "../../../support/writers.js";

function storeOf(world) {
  const store = new Store(world.env.FLYWHEEL_HOME);
  onTestFinished(() => store.close());
  return store;
}

/** Plans a trial of the top cluster. `prepare` makes the task whose prompt starts so, and runs no agent. */
async function designed(world, driver, options = {}) {
  const flywheel = await world.harvested();
  const [store, machine] = [storeOf(world), machineOf(world)];
  const settings = settingsOf({ cluster: flywheel.clusters()[0].id, agent: { driver }, ...options });
  const { plan, subject, candidates } = await designTrial({ store, machine, now: Date.now }, settings);
  const prepare = async (start = "") => {
    const snapshots = snapshotsIn(store.home);
    const candidate = candidates.find(({ about }) => about.prompt.startsWith(start));
    const task = await candidate.prepare(snapshots);
    const snapshot = snapshots.folderOf(task.workspace);
    return {
      ...candidate.about,
      task,
      snapshot,
      ...armsOf(subject, { driver, machine, snapshot, project: world.project }),
    };
  };
  return { ...plan, prepare, reasons: plan.leftOut.map(({ reason }) => reason).sort() };
}

beforeEach(skipStoreCopies);

describe("a task from an episode", () => {
  test("has the files of its day, today's dependencies and its own directory, and nothing of the future", async () => {
    const world = greetingWorld(2);
    world.write("greet.sh", "echo solved\n");
    world.write("web/page.txt", "");
    const later = commit(world, "2026-06-01T00:00:00Z");
    const record = (text, hash, more) =>
      world.codex([prompt(text), ...SCRIPT_MISTAKE], { meta: { git: { commit_hash: hash } }, ...more });
    record("Recorded", later, { cwd: join(world.project, "web") });
    record("Rebased away", "f".repeat(40));
    record("Before any commit", null, { start: "2025-01-01T00:00:00Z" });
    world.write("node_modules/a/index.js", "");
    world.write("web/.venv/pyvenv.cfg", "");
    world.write(".env", "SECRET=1\n");
    world.write(".terraform/terraform.tfstate", "");
    world.write(".git/info/attributes", "greet.sh filter=crypt\n");
    world.write(".git/config", `${world.read(".git/config")}[filter "crypt"]\nsmudge = echo decrypted\nrequired\n`);
    const { prepare } = await designed(world, "codex");

    const { snapshot, ...nearest } = await prepare("Greet guest 0");
    expect(nearest).toMatchObject({
      basis: "nearest",
      commit: world.first,
      task: { root: world.project, directory: "." },
    });
    expect(nearest.task.dependencies).toEqual(["node_modules", "web/.venv"]);
    expect(readFileSync(join(snapshot, "greet.sh"), "utf8")).toBe(GREET_SCRIPT);
    expect(existsSync(join(snapshot, ".env"))).toBe(false);
    const git = (...words) => execFileSync("git", words, { cwd: snapshot, env: world.env, encoding: "utf8" });
    expect([git("rev-list", "--all", "--count"), git("status", "--porcelain")]).toEqual(["1\n", ""]);
    expect(await prepare("Recorded")).toMatchObject({ basis: "recorded", commit: later, task: { directory: "web" } });
    for (const text of ["Rebased away", "Before any commit"])
      expect(await prepare(text)).toMatchObject({ basis: "nearest", commit: world.first });
  });

  test("takes a long prompt from the transcript, and is left out once that is gone", async () => {
    const world = greetingWorld(2);
    const long = `Long: ${"word ".repeat(1000)}`;
    const path = world.claude([prompt(long), ...SCRIPT_MISTAKE]);
    world.claude([prompt("Greet guest 0."), ...SCRIPT_MISTAKE]);
    world.claude(SCRIPT_MISTAKE, { cwd: "/elsewhere" });
    const { prepare, tasks } = await designed(world, "claude");
    expect(tasks).toHaveLength(3);
    expect((await prepare("Long")).task.prompt).toBe(long);
    rmSync(path);
    expect((await designed(world, "claude")).reasons).toEqual([
      "its stored prompt is not whole, and its transcript is gone",
    ]);
  });

  test.each(["claude", "codex"])(
    "of a later turn resumes %s just before the mistake, or is left out",
    async (driver) => {
      const world = greetingWorld(2, driver);
      world[driver]([
        prompt("Look around."),
        ok("ls"),
        prompt("Now do it."),
        ok("pwd", "the last result"),
        ...SCRIPT_MISTAKE,
      ]);
      const { task, resumed } = await (await designed(world, driver)).prepare("Now do it.");
      expect([resumed, task.prompt]).toEqual([true, "Continue."]);
      expect(task.history).toMatch(/Look around.*Now do it.*the last result[^\n]*\n$/s);
      expect(task.history).not.toContain("greet.sh");
      expect((await designed(world, "gemini")).reasons).toEqual([
        "it depends on earlier turns, and gemini cannot resume its session",
      ]);
    },
  );
});

describe("the arms", () => {
  test("differ by the real edit, and a note that was committed is nowhere in the control", async () => {
    const world = greetingWorld(3);
    const { flywheel, fix } = await world.proposed();
    await flywheel.apply(fix.id, { approved: true });
    commit(world, "2026-06-01T00:00:00Z");
    world.claude([prompt("Afterwards"), ...SCRIPT_MISTAKE], { start: "2026-07-01T00:00:00Z" });
    const { control, treated, snapshot } = await (await designed(world, "claude")).prepare("Afterwards");
    expect(treated.files).toEqual([{ path: "CLAUDE.md", text: world.read("CLAUDE.md") }]);
    expect(control).toEqual({
      files: [{ path: "CLAUDE.md", text: "# Greeter\n" }],
      guards: [],
      watchFor: [fix.advice],
    });
    expect(execFileSync("git", ["show", "HEAD:CLAUDE.md"], { cwd: snapshot, env: world.env }).toString()).toBe(
      "# Greeter\n",
    );

    expect((await (await designed(world, "codex")).prepare()).treated.files).toMatchObject([{ path: "AGENTS.md" }]);
    const [placebo] = (await (await designed(world, "claude", { treatment: "placebo" })).prepare()).treated.files;
    expect(placebo.text).not.toContain("greet.sh");
    expect(Math.abs(placebo.text.length - treated.files[0].text.length)).toBeLessThan(30);
  });

  test("are made without writing through a link in the checkout", async () => {
    const world = greetingWorld(3);
    const { flywheel, fix } = await world.proposed();
    await flywheel.apply(fix.id, { approved: true });
    const applied = world.read("CLAUDE.md");
    rmSync(join(world.project, "CLAUDE.md"));
    symlinkSync(world.write("../shared.md", applied), join(world.project, "CLAUDE.md"));
    commit(world, "2026-02-01T00:00:00Z");
    const { control } = await (await designed(world, "claude")).prepare();
    expect([control.files[0].text, world.read("../shared.md")]).toEqual(["# Greeter\n", applied]);
  });

  test("put a personal note and a skill where the driver's client loads them, in a project with no commit", async () => {
    const world = createWorld();
    world.repeat(GREET_MISTAKE);
    world.write(OWN_CLAUDE_MD, "# Mine\n");
    const pathsFor = async (driver, options) => {
      const { basis, control, treated } = await (await designed(world, driver, options)).prepare();
      return [basis, control.files.length, treated.files[0].path];
    };
    expect(await pathsFor("claude")).toEqual(["today", 1, "~/.claude/CLAUDE.md"]);
    expect(await pathsFor("codex")).toEqual(["today", 0, "~/.codex/AGENTS.md"]);
    const fix = (await drafting(world)).add(skill()).id;
    expect(await pathsFor("codex", { fix })).toEqual(["today", 0, "~/.agents/skills/greeting/SKILL.md"]);
  });
});

describe("a task is held out", () => {
  const heldOutOf = ({ tasks }) => tasks.flatMap(({ heldOut, session }) => (heldOut ? session : [])).sort();
  const sessions = Array.from({ length: 10 }, (_, index) => `session-${index + 1}`).sort();
  const sealed = sessions.filter((session) => isSealed({ session }, HELD_OUT_SHARE));

  test("from a writer only if its brief left it out, and from a person only if it came later", async () => {
    const world = greetingWorld(0);
    for (const session of sessions) {
      const failure = fails(`sh ${session}_.sh`, "bash: line 1: greet: command not found", 127);
      world.claude([prompt(`Do ${session}_`), failure], { session });
    }
    const flywheel = await world.harvested();
    const writer = scriptedWriter(NOTE);
    const fix = await flywheel.propose(flywheel.clusters()[0].id, { writer });
    expect(sealed.length).toBeGreaterThan(0);
    for (const session of sealed) expect(JSON.stringify([writer.briefs, fix.criterion])).not.toContain(`${session}_`);
    expect(heldOutOf(await designed(world, "fake", { fix: fix.id }))).toEqual(sealed);

    const edited = (await drafting(world)).add(NOTE, { writer: "person" });
    world.claude([prompt("New"), ...GREET_MISTAKE], {
      session: "later",
      start: new Date(Date.now() + 3_600_000).toISOString(),
    });
    expect(heldOutOf(await designed(world, "fake", { fix: edited.id }))).toEqual(["later"]);

    // The person's fix has every session for a witness, and the next writer may be told of it.
    const next = await flywheel.propose(fix.cluster, { writer: scriptedWriter({ ...NOTE, advice: "Greet by hand." }) });
    expect(heldOutOf(await designed(world, "fake", { fix: next.id }))).toEqual(["later"]);
  });

  test.each([
    [true, sealed],
    [false, []],
  ])("from a derived fix only if the other sessions give the same one (%s)", async (allRecover, expected) => {
    const world = createWorld();
    for (const session of sessions) {
      const steps = GREET_MISTAKE.slice(0, allRecover || sealed.includes(session) ? 2 : 1);
      world.claude([prompt(session), ...steps], { session });
    }
    const plan = await designed(world, "fake");
    expect([plan.advice.includes("greet2"), heldOutOf(plan)]).toEqual([true, expected]);
  });
});

describe("a run", () => {
  async function clusterOf(...failures) {
    const world = createWorld();
    for (const steps of failures) world.claude(steps);
    const [{ id }, ...others] = (await world.harvested()).clusters();
    const store = storeOf(world);
    return { store, cluster: id, members: readFailures(store, id, EVERYTHING), others };
  }

  test("did the job only if a command that worked does what the failed one set out to", async () => {
    const mistake = [
      fails("cd app && pytest -q", "bash: line 1: pytest: command not found", 127),
      ok("uv run pytest -q"),
    ];
    const [failed] = (await clusterOf(mistake)).members;
    const does = (input, failureClass) => {
      const failure = failureClass ? { diagnosis: { class: failureClass } } : null;
      return didJobOf(failed, [{ kind: "shell", input, status: failure ? "failed" : "ok", failure }]);
    };
    expect([does("uv run pytest"), does("python3 -m pytest -q"), does("uv run pytest", "test_failure")]).not.toContain(
      false,
    );
    const red = ["uv sync && uv run pytest", "npm test && uv run pytest"].map((input) => does(input, "test_failure"));
    expect(red).toEqual([true, false]);
    const idle = [
      "cd app",
      "ls",
      "echo uv run pytest -q",
      "uv run pytest --help",
      "which pytest",
      "pip install pytest",
      "pytest -q 2>/dev/null; echo done",
      "pytest -q >/dev/null 2>&1 | tail",
      "command -v pytest && pytest -q || echo skipped",
      "if which pytest; then pytest -q; fi",
    ];
    const done = ["cd app && uv run pytest 2>&1 | tail", "uv run pytest 2>/dev/null", "pytest -q || uv run pytest -q"];
    expect(done.filter((input) => !does(input))).toEqual([]);
    expect(idle.filter((input) => does(input))).toEqual([]);
    expect([does("uv run pytest", "module_not_found"), didJobOf(failed, [])]).toEqual([false, false]);
  });

  test.each([
    {
      mistake: [fails("./job.sh", "bash: line 1: ./job.sh: Permission denied", 126), ok("sh -n ./job.sh")],
      done: [
        ...["sh job.sh", "bash -eu -o pipefail ./job.sh", "chmod +x job.sh && ./job.sh; echo $?", "(sh job.sh)"],
        ...["timeout 9 sh job.sh 2>&1 | tail -5", "sh job.sh > log 2>&1; cat log", "sh job.sh || exit 1"],
        ...["bash -lc 'sh job.sh'", "test -f job.sh && sh job.sh > /dev/null 2>&1", "cd . || exit 1; sh job.sh"],
        ...["if [ -x job.sh ]; then ./job.sh; else sh job.sh; fi", "time sh job.sh", "sh -n job.sh && sh job.sh"],
        ...['eval "$(fnm env)" && sh job.sh', "hash -r; sh job.sh", "cd . || exit; sh job.sh", "source job.sh"],
      ],
      idle: [
        ...["sh -n ./job.sh", "bash -xn ./job.sh", "bash -o noexec ./job.sh", "sh -nc ./job.sh", "sh -c : ./job.sh"],
        ...["true || ./job.sh", "false && ./job.sh; true", "[ -x job.sh ] && ./job.sh; echo", "! ./job.sh"],
        ...["exit 0; ./job.sh", "exec true; ./job.sh", "set -n; ./job.sh", "f() { ./job.sh; }", "./job.sh &"],
        ...["while false; do ./job.sh; done", "for x in; do ./job.sh; done", "case a in b) ./job.sh;; esac"],
        ...["./job.sh --help", "./job.sh -n", "sh ./job.sh -h", "sh job.sh help", "DRY_RUN=1 ./job.sh"],
        ...[
          "echo ./job.sh",
          ": ./job.sh",
          "shellcheck ./job.sh",
          "npx shellcheck ./job.sh",
          "type ./job.sh",
          "# ./job.sh",
        ],
        ...["./job.sh > log 2>&1; true", "./job.sh 2>&1 | wc -l", "{ ./job.sh; } 2>&-; true", "./job.sh |& head -0"],
        ...["sh() { :; }; sh job.sh", "env --help ./job.sh", "xargs -r ./job.sh", "bash -c './job.sh || true'"],
        ...["bash --pretty-print job.sh", "bash --rcfile job.sh", "zsh -o NO_EXEC job.sh", "sudo -l ./job.sh"],
        ...["if true; then exit; fi; ./job.sh", "for i in 1; do break; ./job.sh; done", "eval exit; ./job.sh"],
        ...["./job.sh --dry", "JOB_OPTS=--help ./job.sh"],
      ],
    },
    {
      mistake: [fails("python job.py", "bash: line 1: python: command not found", 127), ok("python3 job.py")],
      done: ["python3 -u job.py", "uv run python job.py", "/usr/bin/python3.12 ./job.py --verbose"],
      idle: ["python3 -m py_compile job.py", "python3 -c pass", "python3 other.py", "python3", "python3 -V job.py"],
    },
    {
      mistake: [fails("pnpm test", "bash: line 1: pnpm: command not found", 127), ok("npx pnpm test")],
      done: ["npm test", "npm --silent run test", "corepack pnpm test"],
      idle: [
        "npx pnpm install",
        "npx pnpm -v",
        "npm run test --if-present",
        "npm test -- --listTests",
        "npm run test:lint",
        "yes test",
        "npm run",
        "pnpm exec",
        "npm -s run",
      ],
    },
    {
      mistake: [fails("make build", "bash: line 1: make: command not found", 127), ok("gmake build")],
      done: ["gmake -j 4 build", "/opt/bin/make build"],
      idle: ["gmake -n build", "gmake -sq build", "gmake clean", "gmake -v"],
    },
  ])(
    "did not do the job by a command that only names it, or may have skipped it (%#)",
    async ({ mistake, done, idle }) => {
      const [failed] = (await clusterOf(mistake)).members;
      const does = (input) => didJobOf(failed, [{ kind: "shell", input, status: "ok", exitCode: 0, failure: null }]);
      expect([done.filter((input) => !does(input)), idle.filter(does)]).toEqual([[], []]);
    },
  );

  test("leaves its pair out if it crashed, found the fix as a control, or was refused the job by its client", async () => {
    const [failed] = (await clusterOf(SCRIPT_MISTAKE)).members;
    const candidate = { about: { id: "task" }, didJob: ({ calls }) => didJobOf(failed, calls) };
    const job = { delivery: { files: [], guards: [], watchFor: ["advice"] } };
    const run = (seen, ...calls) => ({ job, result: { status: "finished", seen, calls } });
    const call = (status, failure = null) => ({ kind: "shell", input: "sh ./greet.sh", status, failure });
    const [ok, refused, mistake] = [
      call("ok"),
      call("excused"),
      call("failed", { detour: { calls: 1 }, diagnosis: {} }),
    ];
    const [plain, told, crashed] = [
      run([], ok),
      run(["advice"], ok),
      { job, result: { status: "crashed", reason: "Broken" } },
    ];
    const doubtOf = (control, treated, measure = "pass") =>
      pairOf({ control, treated }, candidate, { treatment: "fix", measure }, () => true).doubt ?? "counts";

    expect([doubtOf(plain, told), doubtOf(told, told), doubtOf(plain, plain)]).toEqual(["counts", 1, 1]);
    expect([doubtOf(crashed, told), doubtOf(crashed, crashed), doubtOf(plain, crashed)]).toEqual([-1, 0, 1]);
    expect([doubtOf(run([], refused), told), doubtOf(plain, run(["advice"], refused))]).toEqual([-1, 1]);
    const erred = run([], mistake, refused);
    expect([doubtOf(erred, told), doubtOf(erred, told, "detour")]).toEqual(["counts", -1]);
  });

  test("met the failure under any signature that was merged into the cluster, or would be", async () => {
    const refusal = (word) => [fails("deploy now", `error: staging gateway rejected ${word} upload manifest checksum`)];
    const { store, others, ...subject } = await clusterOf(refusal("stale"), refusal("large"));
    expect(others).toEqual([]);
    const { diagnosis } = subject.members[0].failure;
    const belongs = (from, to) => {
      const signature = { ...diagnosis.signature, subject: diagnosis.signature.subject.replace(from, to) };
      return createMembershipTest(
        store,
        subject,
      )({ cluster: clusterIdOf(signature), diagnosis: { ...diagnosis, signature } });
    };
    const word = /stale|large/;
    expect(["stale", "large", "novel"].map((to) => belongs(word, to))).toEqual([true, true, true]);
    expect(belongs(/.*/, "disk quota exceeded")).toBe(false);
  });
});

describe("the statistics of a trial", () => {
  test("forecast what judgePairs then takes", () => {
    const [rates, random] = [{ control: 0.25, treated: 0.75 }, seededRandom("check")];
    const lengths = Array.from({ length: 101 }, () => {
      const pairs = [];
      while (judgePairs(pairs).verdict === "inconclusive")
        pairs.push({ task: 0, control: random() < rates.control, treated: random() < rates.treated });
      return pairs.length;
    }).sort((a, b) => a - b);
    const forecast = forecastPairs(rates, { alpha: 0.05, affordable: lengths[50] });
    expect(Math.abs(forecast.median - lengths[50])).toBeLessThanOrEqual(3);
    expect(forecast.chance).toBeCloseTo(0.5, 0.5);
    expect(forecastPairs(rates, { alpha: 0.05, affordable: lengths[50] })).toEqual(forecast);
    const soFar = { wins: 6, losses: 0, ties: 0 };
    expect(forecastPairs(rates, { alpha: 0.05, affordable: 0, soFar }).median).toBeLessThan(forecast.median / 2);
  });

  test("find no gain in a fix that only makes its failing runs crash, and still find one among accidents", () => {
    const shareHelped = (passes, crashes) => {
      const random = seededRandom("crashes");
      const isHelped = () => {
        const trial = { measure: "pass", alpha: 0.05, pairs: [], voidPairs: [] };
        for (let task = 0; task < 40; task++) {
          const [control, treated] = passes.map((chance) => ({ passed: random() < chance }));
          const [lostControl, lostTreated] = crashes(treated.passed, random);
          if (lostControl || lostTreated) trial.voidPairs.push({ doubt: lostTreated - lostControl });
          else trial.pairs.push({ task, control, treated });
          if (judgeTrial(trial).verdict === "helped") return true;
        }
        return false;
      };
      return Array.from({ length: 40 }, isHelped).filter(Boolean).length / 40;
    };
    expect(shareHelped([0.4, 0.4], (passed) => [false, !passed])).toBeLessThanOrEqual(0.05);
    expect(shareHelped([0.2, 0.85], (_passed, random) => [random() < 0.05, random() < 0.05])).toBeGreaterThan(0.9);
  });

  test("keep the chance of any false gain within 5%, however many fixes are tried", () => {
    const spent = Array.from({ length: 10_000 }, (_, index) => alphaFor(index + 1) / 2).reduce((a, b) => a + b);
    expect([alphaFor(1), spent < 0.05]).toEqual([0.05, true]);
  });
});

import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { stopMessage } from "../../../../src/core/model/guard-message.js";
import { groupByOverlap } from "../../../../src/diagnose/cluster/overlap.js";
import { similarityKeys } from "../../../../src/diagnose/detectors/similarity.js";
import { Store } from "../../../../src/platform/store/store.js";
import { skipStoreCopies } from "../../../support/store-copies.js";
import { fails, ok, PYTHON_MISTAKE, tool } from "../../../support/transcripts.js";
import { createWorld, GREET_MISTAKE, OWN_CLAUDE_MD } from "../../../support/world.js";

const acme = (message) => fails("acme sync", `error: ${message}`);
const missing = (program) => fails(program, `bash: line 1: ${program}: command not found`, 127);
/** Two of these are near-identical if they differ in one of their words. */
const stalled = (first, second) => acme(`reactor ${first} stalled while ${second} pumps kept spinning`);
const on = (day, hour = 10) => ({ start: new Date(Date.UTC(2026, 2, day, hour)).toISOString() });
const clusterOfEachCall = (flywheel) => [...flywheel.calls()].map(({ cluster }) => cluster);

describe("near-identical errors", () => {
  const areAlike = (...pair) => {
    const [a, b] = pair.map((text) => {
      const [program, subject] = text.split(" | ");
      return similarityKeys({ cause: "unrecognised", program, subject }, "friction");
    });
    return a.some((key) => b.includes(key));
  };

  test.each([
    ["mux attach | can't find session: feature-login", "mux attach | can't find session: fix_tests"],
    ["acme wait | Gave up waiting: job-a, job-b", "acme wait | gave up waiting: job-c."],
    ["vcs pull | The far end hung up", "vcs push | The far end hung up"],
    ["acme | quota of tenant alpha ran over its daily limit", "acme | quota of tenant beta ran over its daily limit"],
    ["acme | quota of tenant ran over its daily limit", "acme | quota of tenant beta ran over its daily limit"],
  ])("%s is like %s", (a, b) => expect(areAlike(a, b)).toBe(true));

  test.each([
    [
      "acme | startup halted, plugin alpha absent from search list",
      "acme | startup halted, plugin beta absent from search list",
    ],
    [
      "acme | could not find lib-foo in any search folder here",
      "acme | could not find lib-bar in any search folder here",
    ],
    ["acme | lib-foo not found under build root", "acme | lib-bar not found under build root"],
    ["acme | failed to read cache entry under build root", "acme | failed to write cache entry under build root"],
    ["acme | build cache entry looks fresh today", "acme | build cache entry not looks fresh today"],
    ["acme | using --fast here makes no sense at all", "acme | using --slow here makes no sense at all"],
    [
      "acme | please export ACME_TOKEN before running any job",
      "acme | please export ACME_REGION before running any job",
    ],
    ["acme | disk full", "acme | queue full"],
    ["acme | The far end hung up", "other | The far end hung up"],
    ["acme build | failed with exit code <n>", "acme deploy | failed with exit code <n>"],
    ["python3 a.py | bad input given", "python3 b.py | bad input given"],
  ])("%s is not like %s", (a, b) => expect(areAlike(a, b)).toBe(false));

  test("make one cluster, with the first one's id, in every export; two missing modules stay two", async () => {
    const world = createWorld();
    const noModule = (name) => fails("python3 a.py", `ModuleNotFoundError: No module named '${name}'`);
    world.claude([stalled("red", "big")]);
    const flywheel = await world.harvested();
    const [{ id }] = flywheel.clusters();
    world.codex([stalled("blue", "big"), noModule("yaml"), noModule("toml")]);
    await flywheel.harvest();
    const [first, second, ...modules] = clusterOfEachCall(flywheel);
    expect([first, second]).toEqual([id, id]);
    expect(new Set([id, ...modules]).size).toBe(3);
    const detail = flywheel.cluster(id);
    expect(detail).toMatchObject({ calls: 2, signatures: 2, state: "recurring" });
    for (const { signature } of detail.membership.signatures) expect(flywheel.cluster(signature).id).toBe(id);
    expect((await world.run(["show", id])).stdout).toMatch(
      /Why these belong together\n.*only in names or in one word.\n.*blue.*\n.*red/,
    );
  });

  test("a failure that is like two clusters joins them, and both ids still lead there", async () => {
    const world = createWorld();
    world.claude([stalled("red", "big")]);
    world.claude([stalled("blue", "small")]);
    const flywheel = await world.harvested();
    const [older, newer] = clusterOfEachCall(flywheel);
    expect(newer).not.toBe(older);
    world.claude([stalled("red", "small")]);
    await flywheel.harvest();
    expect(flywheel.cluster(newer)).toMatchObject({ id: older, calls: 3 });
  });

  test("are grouped alike however the harvests were split, and get the same ids if they came in order", async () => {
    skipStoreCopies();
    const word = fc.constantFrom("red", "blue", "green", "pink", "grey");
    const session = fc.record({ words: fc.tuple(word, word), thenHarvest: fc.boolean() });
    const shapeOf = (ids) => ids.map((id) => ids.indexOf(id));
    await fc.assert(
      fc.asyncProperty(fc.array(session, { minLength: 4, maxLength: 7 }), async (sessions) => {
        const world = createWorld();
        const [whole, forwards, backwards] = ["a", "b", "c"].map((name) =>
          world.open({ FLYWHEEL_HOME: join(world.root, name) }),
        );
        const files = [];
        for (const { words, thenHarvest } of sessions) {
          files.push(world.claude([stalled(...words)]));
          if (thenHarvest) await forwards.harvest();
        }
        for (const file of files.toReversed()) await backwards.harvest({ paths: [file] });
        for (const flywheel of [whole, forwards]) await flywheel.harvest();
        expect(forwards.clusters()).toEqual(whole.clusters());
        expect(shapeOf(clusterOfEachCall(backwards))).toEqual(shapeOf(clusterOfEachCall(whole)));
      }),
      { seed: 4, numRuns: 12 },
    );
  });

  test("a merged cluster's note is proven on a witness of any wording", async () => {
    const world = createWorld();
    world.write(OWN_CLAUDE_MD, "# A\n");
    const say = 'echo "error: reactor $2 stalled while big pumps kept spinning"; exit 1';
    world.installTool("acme", `case "$*" in *--prime*) exit 0;; esac; ${say}`);
    for (const name of ["red", "blue", "green"])
      world.claude([{ ...stalled(name, "big"), command: `acme sync ${name}` }, ok(`acme sync ${name} --prime`)]);
    const { flywheel, fix } = await world.proposed();
    expect(fix.advice).toContain("--prime");
    expect((await flywheel.measure(fix.id))[0].verdict).toBe("confirmed");
  });

  test("`forget` takes a wording out of its cluster, which keeps its id and still attracts its like", async () => {
    const world = createWorld();
    world.claude([stalled("confidential", "big")]);
    world.claude([stalled("blue", "big")]);
    const flywheel = await world.harvested();
    const [{ id }] = flywheel.clusters();
    await flywheel.forget({ session: "session-1" });
    expect(readFileSync(join(flywheel.home, "flywheel.db"), "latin1")).not.toContain("confidential");
    world.claude([stalled("green", "big")]);
    await flywheel.harvest();
    expect(flywheel.clusters()).toMatchObject([{ id, calls: 2, title: expect.stringContaining("blue") }]);
  });

  test("failures that a dead harvest left unassigned are placed before they are listed", async () => {
    const world = createWorld();
    world.repeat([stalled("red", "big")], 2);
    const flywheel = await world.harvested();
    const before = flywheel.clusters();
    const store = new Store(flywheel.home);
    expect(store.grouping.isDue).toBe(false);
    store.db.exec(
      "UPDATE observations SET cluster = NULL, unassigned = 1; UPDATE signatures SET cluster = NULL; DELETE FROM clusters",
    );
    store.close();
    expect(flywheel.clusters()).toEqual(before);
  });
});

test("a stopped call that a new store meets first is joined by its cluster's own failures", async () => {
  const world = createWorld();
  const real = world.claude(GREET_MISTAKE);
  const [{ id, title }] = (await world.harvested()).clusters();
  const stopped = world.claude([tool("Bash", { command: "greet world" }, stopMessage(id, "Run greet2."))]);
  const fresh = world.open({ FLYWHEEL_HOME: join(world.root, "fresh") });
  for (const file of [stopped, real]) await fresh.harvest({ paths: [file] });
  expect(fresh.clusters()).toMatchObject([{ id, title, calls: 2 }]);
});

describe("ranking", () => {
  const orderOf = async (world) => (await world.harvested()).clusters().map(({ cause }) => cause.program);

  test("three sessions on three days outrank six in one afternoon", async () => {
    const world = createWorld();
    for (const day of [1, 2, 3]) world.claude([missing("daily")], on(day));
    for (let hour = 12; hour < 18; hour++) world.claude([missing("burst")], on(3, hour));
    expect(await orderOf(world)).toEqual(["daily", "burst"]);
  });

  test.each([
    ["costly", "cheap"],
    ["cheap", "costly"],
  ])("all else equal, the longer detour and the later failure come first (%s over %s)", async (first, second) => {
    const [byCost, byAge] = [createWorld(), createWorld()];
    for (const day of [1, 2]) {
      byCost.claude([missing(first), ok("ls"), ok("ls"), ok(`./${first}`)], on(day));
      byCost.claude([missing(second), ok(`./${second}`)], on(day));
      byAge.claude([missing(first)], on(day + 20));
      byAge.claude([missing(second)], on(day));
    }
    for (const world of [byCost, byAge]) expect(await orderOf(world)).toEqual([first, second]);
  });
});

test("only friction whose call failed in three sessions is eligible, however its episodes are labelled", async () => {
  const world = createWorld();
  world.repeat([missing("often"), ok("ls")], 3);
  world.repeat(Array(9).fill(missing("rarely")), 2);
  world.repeat([fails("pytest", "1 failed in 0.1s")], 3);
  const flywheel = await world.harvested();
  expect(flywheel.clusters().flatMap(({ eligible, cause }) => (eligible ? cause.program : []))).toEqual(["often"]);
});

test.each([
  [{ minSessions: 10 }, false, "not until the call has failed in 10 sessions"],
  [{ minSessions: 4 }, true, "eligible"],
  [{ alwaysAsk: true }, true, "gate.alwaysAsk is set"],
  [{ minSessions: "many" }, false, "gate.minSessions"],
])("eligibility follows the user's settings for the gate: %j", async (gate, eligible, words) => {
  const world = createWorld();
  world.repeat(GREET_MISTAKE, 4);
  const flywheel = await world.harvested();
  world.write(join(flywheel.home, "config.json"), JSON.stringify({ gate }));
  const [cluster] = flywheel.clusters();
  expect([cluster.eligible, flywheel.status().eligible]).toEqual([eligible, Number(eligible)]);
  expect(flywheel.cluster(cluster.id).eligibility).toContain(words);
});

test.each([
  ["machine", PYTHON_MISTAKE],
  ["machine", [tool("Edit", { file_path: "/a" }, "File has not been read yet.")]],
  ["machine", [fails("git switch x", "git: 'switch' is not a git command. See 'git --help'.")]],
  ["project", [missing("pytest"), ok("uv run pytest")]],
  ["project", [fails("npm test", "sh: 1: vitest: not found", 127)]],
  ["project", [fails("npm test", 'npm error Missing script: "test"')]],
])("a fact about the %s: %j", async (kind, steps) => {
  const world = createWorld();
  world.repeat(steps, 2);
  expect((await world.harvested()).clusters()[0].about.kind).toBe(kind);
});

test("a cause that the shell met first is still a fact about the machine if file tools meet it in several projects", async () => {
  const world = createWorld();
  world.claude([fails("cat a.txt", "cat: a.txt: No such file or directory")]);
  for (const cwd of ["/a", "/b"])
    world.claude([tool("Read", { file_path: `${cwd}/x` }, "File does not exist.")], { cwd });
  const { flywheel, fix } = await world.proposed();
  expect(flywheel.clusters()).toMatchObject([{ calls: 3, about: { kind: "machine" } }]);
  expect(fix.scope.kind).toBe("machine");
});

test("an ignored cluster leaves the summary, the trend and the loop, stays so as it grows, and can come back", async () => {
  const world = createWorld();
  world.repeat(GREET_MISTAKE, 3);
  const flywheel = await world.harvested();
  const [{ id }] = flywheel.clusters();
  expect(await world.json(["ignore", id.slice(0, 8)])).toMatchObject({ id, ignored: true, changed: true });
  expect(flywheel.ignore(id).changed).toBe(false);
  world.claude(GREET_MISTAKE);
  expect((await flywheel.loop()).steps).toEqual([]);
  expect(flywheel.summary()).toMatchObject({ clusters: [], ignored: 1, friction: { calls: 0 } });
  expect(await flywheel.trend()).toMatchObject({ clusters: [], summary: { friction: 0, calls: 8 } });
  expect(await world.json(["clusters", "--state", "ignored"])).toMatchObject([{ id, calls: 4, eligible: false }]);
  await world.json(["unignore", id]);
  expect(flywheel.summary().clusters).toMatchObject([{ id, state: "recurring" }]);
});

describe("the long tail", () => {
  test("groups rare failures more loosely than clusters do, takes 0.1's flags, and changes nothing", async () => {
    const world = createWorld();
    world.repeat(PYTHON_MISTAKE, 3);
    world.claude([missing("jq"), acme("the moon is wrong")]);
    world.codex([missing("tree")]);
    const flywheel = await world.harvested();
    const before = flywheel.clusters();
    const flags = ["--in", join(flywheel.home, "episodes"), "--min-size", "3", "--jaccard", "0.3", "--top", "5"];
    expect(await world.json(["longtail", ...flags])).toMatchObject({
      groups: [{ tool: "shell", errorClass: "command_not_found", size: 2, span: { sessions: 2, projects: 1 } }],
      loners: { total: 1, byToolClass: [{ tool: "shell", errorClass: "other", count: 1 }] },
    });
    expect(flywheel.longtail({ jaccard: 1 })).toMatchObject({ groups: [], loners: { total: 3 } });
    expect(flywheel.longtail({ minSize: 4, jaccard: 0.3 }).groups[0].size).toBe(5);
    expect((await world.run(["longtail", "--jaccard", "2"])).status).toBe(2);
    expect(flywheel.clusters()).toEqual(before);
  });

  test("looking up only the rarest words finds what comparing all pairs finds", () => {
    const words = fc.uniqueArray(fc.constantFrom(..."abcdefghijkl"), { minLength: 1 });
    const index = (a, b) => a.filter((word) => b.includes(word)).length / new Set([...a, ...b]).size;
    fc.assert(
      fc.property(fc.array(words, { maxLength: 30 }), fc.constantFrom(0.1, 0.3, 0.5, 0.7, 1), (items, threshold) => {
        const groups = [];
        for (const item of items) {
          const [nearest] = groups.toSorted((a, b) => index(item, b[0]) - index(item, a[0]));
          if (nearest && index(item, nearest[0]) >= threshold) nearest.push(item);
          else groups.push([item]);
        }
        expect(groupByOverlap(items, (item) => item, threshold)).toEqual(groups);
      }),
      { seed: 4 },
    );
  });
});

import { join } from "node:path";
import { beforeEach, describe, expect, test } from "vitest";
import { Store } from "../../../../src/platform/store/store.js";
import { collectAtlas } from "../../../../src/report/atlas/collect.js";
import { figuresOf } from "../../../../web/atlas/figures.js";
import { skipStoreCopies } from "../../../support/store-copies.js";
import { fails, ok } from "../../../support/transcripts.js";
import {
  createWorld,
  GREET_MISTAKE,
  OWN_AGENTS_MD,
  OWN_CLAUDE_MD,
  ROOT,
  SCRIPT_MISTAKE,
} from "../../../support/world.js";

const soon = (minutes = 5) => ({ start: new Date(Date.now() + minutes * 60_000).toISOString() });

/** The top cluster's state, once it is sure that the page gives the same under the same filter. */
function stateIn(world, flywheel, agent?) {
  const [{ id, state }] = flywheel.clusters({ agent });
  const store = new Store(flywheel.home);
  const machine = { env: world.env, userHome: world.home, platform: process.platform };
  const { rows } = figuresOf(collectAtlas({ store, machine, now: Date.now }), { client: agent });
  store.close();
  expect(rows.find((row) => row.id === id).state).toBe(state);
  return state;
}

async function applied(world, options) {
  const { flywheel, fix } = await world.proposed(options);
  await flywheel.apply(fix.id, { approved: true });
  return { flywheel, fix, state: (agent?) => stateIn(world, flywheel, agent) };
}

beforeEach(skipStoreCopies);

describe("a cluster with a note", () => {
  test("is fixed only for the clients that load it", async () => {
    const world = createWorld();
    world.repeat(GREET_MISTAKE);
    world.codex(GREET_MISTAKE);
    const { flywheel, state } = await applied(world);
    expect([state(), state("claude-code"), state("codex")]).toEqual(["recurring", "fixed", "new"]);
    const reason = `Codex does not load ${join(world.project, OWN_CLAUDE_MD)}.`;
    expect(flywheel.clusters()[0].gaps).toEqual([{ reason, calls: 1 }]);
    expect(flywheel.status()).toMatchObject({ clusters: { fixed: 0 }, outOfReach: [{ reason }] });
    expect((await flywheel.loop()).steps).toMatchObject([{ result: "out_of_reach", reason }]);

    const second = await flywheel.propose(flywheel.clusters()[0].id, { agent: "codex", text: "Use `greet2`." });
    await flywheel.apply(second.id, { approved: true });
    expect([second.edit.path, state()]).toEqual([join(world.project, OWN_AGENTS_MD), "fixed"]);
  });

  test("follows what the client loads now: a file that hides the note, an import, a deletion", async () => {
    const world = createWorld();
    world.write("AGENTS.md", "# Ours\n");
    world.repeat(SCRIPT_MISTAKE);
    const { flywheel, state } = await applied(world);
    expect(state()).toBe("fixed");
    world.write("CLAUDE.md", "# Mine\n");
    expect([state(), flywheel.clusters()[0].gaps[0].reason]).toEqual([
      "recurring",
      expect.stringContaining("hidden by"),
    ]);
    world.write("CLAUDE.md", "@AGENTS.md\n");
    expect(state()).toBe("fixed");
    world.write("AGENTS.md", "# Ours\n");
    expect(state()).toBe("recurring");
  });

  test("is not fixed once the file has grown past what the client reads", async () => {
    const world = createWorld();
    for (let index = 0; index < 3; index++) world.codex(SCRIPT_MISTAKE);
    const { state } = await applied(world);
    expect(state()).toBe("fixed");
    world.write("AGENTS.md", "A rule.\n".repeat(5_000) + world.read("AGENTS.md"));
    expect(state()).toBe("recurring");
  });

  test("is not fixed in a project that the note is not for", async () => {
    const world = createWorld();
    world.repeat(SCRIPT_MISTAKE);
    world.claude(SCRIPT_MISTAKE, { cwd: "/another/project" });
    const { flywheel, state } = await applied(world);
    expect([state(), flywheel.clusters({ project: world.project })[0].state]).toEqual(["recurring", "fixed"]);
  });

  test("is not called fixed by the loop after it came back", async () => {
    const world = createWorld();
    world.repeat(GREET_MISTAKE);
    const { flywheel, state } = await applied(world);
    world.claude(GREET_MISTAKE, soon());
    expect([(await flywheel.loop()).steps[0].result, state()]).toEqual(["regressed", "regressed"]);
  });
});

describe("a cluster with a guard", () => {
  async function guarded() {
    const world = createWorld();
    world.repeat(GREET_MISTAKE);
    return { world, ...(await applied(world, { kind: "guard" })) };
  }

  test("is not fixed without the hook, and has not regressed by a failure from before the hook", async () => {
    const { world, flywheel, state } = await guarded();
    expect([state(), flywheel.status().hookFaults]).toMatchObject(["recurring", [{ state: "absent" }]]);
    await flywheel.installHook();
    expect([state(), flywheel.status().hookFaults]).toEqual(["fixed", []]);
    // The session was under way, and its client had read the settings already.
    world.claude([{ prompt: "Begin" }, GREET_MISTAKE[1], { prompt: "Go on", wait: 7200 }, ...GREET_MISTAKE], soon(-60));
    await flywheel.harvest();
    expect(state()).toBe("fixed");
    await flywheel.uninstallHook();
    expect(state()).toBe("recurring");
  });

  test.each([
    ["broken", (text) => text.replaceAll(/(?<="command": ")\S+/g, "/gone/bin/node")],
    ["broken", (text) => text.replaceAll(/(?<="command": ")\S+/g, "/bin/false")],
    ["broken", (text) => text.slice(0, -5)],
    ["foreign", (text) => text.replaceAll(".flywheel ", ".other ")],
    ["disabled", (text) => JSON.stringify({ ...JSON.parse(text), disableAllHooks: true })],
    ["incomplete", (text) => JSON.stringify({ hooks: { Stop: JSON.parse(text).hooks.Stop } })],
  ])("is not fixed by a dead hook, which status and the loop name: %s", async (fault, damage) => {
    const { world, flywheel, state } = await guarded();
    const [{ path }] = await flywheel.installHook();
    world.write(path, damage(world.read(path)));
    const hookFaults = [{ agent: "claude-code", state: fault }];
    expect([state(), flywheel.status()]).toMatchObject(["recurring", { hookFaults }]);
    expect(await flywheel.loop()).toMatchObject({ hookFaults, steps: [{ result: "out_of_reach" }] });
  });

  test("is shown as it is where there is no temporary folder to try the hook in", async () => {
    const { world, flywheel } = await guarded();
    await flywheel.installHook();
    const status = await world.json(["status"], { TMPDIR: join(world.root, "gone") });
    expect(status).toMatchObject({ clusters: { fixed: 1 }, hookFaults: [] });
  });

  test("on the folder of a command is not fixed in a client that does not tell the hook the folder", async () => {
    const world = createWorld();
    world.write("web/package.json", "{}");
    const error = `npm error enoent Could not read package.json: Error: ENOENT: no such file or directory, open '${world.project}/package.json'`;
    const mistake = [fails("npm test", error, 254), ok("cd web && npm test")];
    world.repeat(mistake);
    world.codex(mistake);
    const { flywheel, state } = await applied(world, { kind: "guard" });
    await flywheel.installHook();
    expect([state("claude-code"), state("codex")]).toEqual(["fixed", "new"]);
    expect(flywheel.clusters()[0].gaps).toEqual([{ reason: expect.stringContaining("in which folder"), calls: 1 }]);
  });

  test("is not fixed once a session has begun without running the hook", async () => {
    const { world, flywheel, state } = await guarded();
    await flywheel.installHook();
    world.claude([GREET_MISTAKE[1]], soon());
    await flywheel.harvest();
    expect([state(), flywheel.status().hookFaults]).toMatchObject(["recurring", [{ state: "silent" }]]);
  });
});

test("the terminal names a dead hook though no guard needs it", async () => {
  const world = createWorld();
  world.repeat(GREET_MISTAKE);
  const [{ path }] = await (await world.harvested()).installHook();
  world.write(path, world.read(path).replaceAll(join(ROOT, "dist"), "/gone"));
  expect((await world.run(["status"])).stdout).toMatch(
    /hook: The hook in Claude Code .*\/gone\/flywheel-hook.cjs is gone/s,
  );
  const { id } = (await world.proposed()).fix;
  for (const command of [["loop"], ["field", "start", id]])
    expect((await world.run([...command, "--dry-run"])).stderr).toContain("/gone/flywheel-hook.cjs is gone");
});

test("the summary and status offer no fix that was rejected, or that is applied already", async () => {
  const world = createWorld();
  world.repeat(GREET_MISTAKE);
  const { flywheel, fix } = await world.proposed();
  flywheel.review.reject(fix.id);
  expect([(await world.run([])).stdout, flywheel.status().proposable]).toEqual([
    expect.stringMatching(/you\s+rejected/),
    0,
  ]);
  flywheel.review.reopen(fix.id);
  await flywheel.apply(fix.id, { approved: true });
  world.codex(GREET_MISTAKE);
  const { stdout } = await world.run([]);
  expect([stdout.includes("ready"), stdout.includes("not fixed: Codex does not load")]).toEqual([false, true]);
  expect(flywheel.status()).toMatchObject({ eligible: 0, proposable: 0 });
});

test("the day on which a cluster was last seen finds it when given to --since, in any time zone", async () => {
  const world = createWorld();
  world.claude(GREET_MISTAKE, { start: "2026-03-01T20:00:00Z" });
  const zone = { TZ: "Asia/Tokyo" };
  const [, day] = /last seen (\S+)/.exec(world.spawn([], zone).stdout);
  expect((await world.harvested()).clusters({ since: new Date(day) })).toHaveLength(1);
});

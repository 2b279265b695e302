import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findObstacle } from "../../../../src/clients/codex/hook-trust.js";
import { markFired } from "../../../../src/platform/home/fired.js";
import { createWorld, GREET_MISTAKE, ROOT, snapshot } from "../../../support/world.js";

/** With no bubblewrap on its PATH, so that each check-up does not start a sandbox. */
async function checksIn(world) {
  const { checks } = await world.open({ PATH: world.tools }).doctor.check();
  for (const { status, remedy } of checks) expect(remedy === null).toBe(status === "ok");
  const said = (part) =>
    checks.filter((each) => each.part === part).map(({ status, detail }) => `${status}: ${detail}`);
  return (part) => said(part).join("\n");
}

test("a new machine is healthy, and stays untouched", async () => {
  const world = createWorld();
  const before = snapshot(world.root);
  const { ok, checks } = await world.open().doctor.check();
  expect([ok, checks.map(({ part, status }) => `${part} ${status}`).join(", ")]).toEqual([
    true,
    "clients warning, sandbox ok, writer off, config ok, store off, ledger ok, schedule off",
  ]);
  expect(snapshot(world.root)).toEqual(before);
});

test("follows a hook from its entry to its firing", async () => {
  const world = createWorld();
  world.repeat(GREET_MISTAKE);
  const { flywheel, fix } = await world.proposed({ kind: "guard" });
  const hook = async () => (await checksIn(world))("hook");
  await flywheel.apply(fix.id, { approved: true });
  expect(await hook()).toMatch(/^failed: It is not installed/);

  const [{ path }] = await flywheel.installHook();
  world.claude(GREET_MISTAKE, { start: new Date().toISOString() });
  expect(await hook()).toMatch(/^warning: .* has not run it since/);
  await flywheel.harvest();
  expect(await hook()).toMatch(/^failed: The command works, but Claude Code has never run it/);
  markFired(flywheel.home, "claude-code");
  expect(await hook()).toMatch(/^ok: It stopped a made-up call/);
  const settings = JSON.parse(world.read(path));
  world.write(path, JSON.stringify({ hooks: { PreToolUse: settings.hooks.PreToolUse } }));
  expect(await hook()).toMatch(/^warning: It has no entry for/);

  world.write(path, JSON.stringify({ ...settings, disableAllHooks: true }));
  expect(await hook()).toMatch(/^failed: .*turn it off/);
  world.write(path, JSON.stringify(settings).replaceAll(join(ROOT, "dist"), world.root));
  expect(await hook()).toMatch(/^failed: .*is gone/);
  world.write(join(world.root, "flywheel-hook.cjs"), "");
  expect(await hook()).toMatch(/^failed: .*let the call through/);
});

test("knows which entries Codex trusts", () => {
  const world = createWorld();
  const entry = { event: "PreToolUse", position: [0, 0], matcher: "Bash", command: "/bin/true a", timeout: 10 };
  const machine = { env: {}, userHome: world.home };
  const isSkipped = (changes) =>
    findObstacle({ machine, paths: ["/h.json"], entries: [{ ...entry, ...changes }] }) !== null;
  expect(isSkipped({})).toBe(true);
  // The hash is the one that Codex 0.177.3 lists for this entry.
  const trust = `[hooks.state."/h.json:pre_tool_use:0:0"]
    trusted_hash = "sha256:0336951983b22685b04ccf7ba5f5bbfad5fff700935eb25d3f0f43d71cb4fd96"\n`;
  const path = world.write("../home/.codex/config.toml", trust);
  expect([{}, { command: "/bin/true b" }, { position: [1, 0] }].map(isSkipped)).toEqual([false, true, true]);
  appendFileSync(path, "enabled = false\n");
  expect(isSkipped({})).toBe(true);
});

test("names each broken part, and repairs none", async () => {
  const world = createWorld();
  world.codex(GREET_MISTAKE);
  const flywheel = await world.harvested();
  await flywheel.installHook();
  const inHome = (name) => join(flywheel.home, name);
  world.write(inHome("config.json"), '{"writer": {"llm": "claude"}}');
  appendFileSync(inHome("ledger.jsonl"), "{}\n");
  const before = snapshot(world.root);
  const said = await checksIn(world);
  expect(snapshot(world.root)).toEqual(before);
  expect(said("hook")).toMatch(/^failed: Codex silently skips a hook/);
  expect(said("writer")).toMatch(/^failed: `claude` is not on the PATH/);
  expect(said("ledger")).toMatch(/^failed/);
  expect(said("sandbox")).toMatch(/^warning/);

  const other = createWorld();
  other.write(join(other.env.FLYWHEEL_HOME, "config.json"), '{"schedule": {"atlas": "notes.txt"}}');
  const store = other.write(join(other.env.FLYWHEEL_HOME, "flywheel.db"), "not a database, however long one looks");
  const broken = await checksIn(other);
  expect(broken("config")).toMatch(/^failed: .*schedule\.atlas/s);
  expect(broken("store")).toContain(`failed: The store at ${store} is damaged`);
  const { checks } = await other.open().doctor.check();
  expect(checks.find(({ part }) => part === "store").remedy).toContain("flywheel doctor --repair");
});

test("a note's field trial needs the hook only in the clients that load it", async () => {
  const world = createWorld();
  world.repeat(GREET_MISTAKE);
  world.codex([GREET_MISTAKE[1]]);
  const { flywheel, fix } = await world.proposed();
  await flywheel.field.start(fix.id, { approved: true });
  const hooks = (await flywheel.doctor.check()).checks.filter(({ part }) => part === "hook");
  expect(hooks.map(({ agent, status }) => `${agent} ${status}`)).toEqual(["claude-code failed", "codex off"]);
});

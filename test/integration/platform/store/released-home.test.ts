import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { releasedHome, SHOWN } from "../../../support/released-home.js";
import { ROOT } from "../../../support/world.js";

/** One for the secret that is taken out of a fix, and one for the guard. */
const UPGRADE_ENTRIES = 2;

const byId = (rows) => [...rows].sort((a, b) => a.id.localeCompare(b.id));

describe("the home that 968cbec wrote", () => {
  test("opens whole", () => {
    const flywheel = releasedHome().open();
    expect(byId(flywheel.calls())).toMatchObject(byId(SHOWN.calls));
    expect(byId(flywheel.episodes())).toMatchObject(byId(SHOWN.episodes));
    expect(byId(flywheel.clusters())).toMatchObject(byId(SHOWN.clusters).map(({ state, ...counts }) => counts));
    expect(byId(flywheel.fixes())).toMatchObject(byId(SHOWN.fixes));
    expect(flywheel.verifyLedger()).toMatchObject({ ok: true, entries: SHOWN.ledgerEntries + UPGRADE_ENTRIES });
    expect(flywheel.field.list()).toMatchObject([{ fix: SHOWN.names.onTrial }]);
  });

  test("has a refusal by zsh corrected where the transcript is still there, and keeps the call where it is gone", () => {
    const world = releasedHome();
    world.json(["harvest"]);
    const calls = [...world.open().calls()];
    const statusesIn = (name) => calls.filter(({ session }) => session === name).map(({ status }) => status);
    expect(statusesIn("glob-kept")).toEqual(["failed", "ok"]);
    expect(statusesIn("glob-gone")).toEqual(["ok", "ok"]);
  });

  test("keeps every call and decision through a harvest, and its notes can be undone", () => {
    const world = releasedHome();
    world.json(["harvest"]);
    world.json(["undo", SHOWN.names.withSecret]);
    expect(world.read("CLAUDE.md")).toMatch(/greet\.sh/);
    expect(world.read("CLAUDE.md")).not.toMatch(/seed\.sh/);

    const flywheel = world.open();
    expect(byId(flywheel.calls()).map(({ id }) => id)).toEqual(byId(SHOWN.calls).map(({ id }) => id));
    expect([...flywheel.episodes()].filter(({ tier }) => tier === "gold")).toHaveLength(1);
    expect(flywheel.clusters().filter(({ state }) => state === "ignored")).toHaveLength(1);
    expect(flywheel.verifyLedger()).toMatchObject({ ok: true, entries: SHOWN.ledgerEntries + UPGRADE_ENTRIES + 1 });
  });
});

describe("advice that 968cbec landed or served without a person", () => {
  const HOOK = { program: join(ROOT, "dist/flywheel-hook.cjs") };
  const adviceOn = (world, target) => {
    const error = `Exit code 2\nmake: *** No rule to make target '${target}'.  Stop.`;
    const event = { hook_event_name: "PostToolUseFailure", session_id: "s", cwd: "/home/dev/shop", tool_name: "Bash" };
    const input = JSON.stringify({ ...event, tool_input: { command: `make ${target}` }, error });
    return world.run(["/home/dev/.flywheel", "command-cwd"], { ...HOOK, input }).stdout;
  };

  test("is asked about, and served again only once a person keeps it", () => {
    const world = releasedHome();
    const { harmful } = SHOWN.names;
    expect([adviceOn(world, "test"), adviceOn(world, "deploy")]).toEqual(["", ""]);

    const { stdout } = world.run(["status"]);
    expect(stdout.replace(/\s+/g, " ")).toContain("`make deploy` becomes `make deploy-prod`");
    expect(stdout).toContain(`undo ${harmful}`);
    expect(world.json(["status"]).unapproved.map(({ fix }) => fix)).toEqual([harmful]);
    expect(readFileSync(join(world.env.FLYWHEEL_HOME, "advice/claude-code.json"), "utf8")).toContain("sh ./greet.sh");
    expect([adviceOn(world, "test"), adviceOn(world, "deploy")]).toEqual(["", ""]);

    world.json(["apply", harmful, "--yes"]);
    expect(world.json(["status"])).toMatchObject({ unapproved: [], ledger: { ok: true } });
    expect(adviceOn(world, "deploy")).toContain("make deploy-prod");
    world.json(["undo", harmful]);
    expect(world.read("CLAUDE.md")).not.toContain("deploy");
  });

  test("its guard is narrowed as a new one is, and the ledger verifies then and after the guard lands again", () => {
    const world = releasedHome();
    const { guard } = SHOWN.names;
    expect(world.json(["ledger", "verify"]).ok).toBe(true);
    const file = readFileSync(join(world.env.FLYWHEEL_HOME, `guards/${guard}.json`), "utf8");
    expect(JSON.parse(file).correction).toMatchObject({ command: ["python"], lacks: "program" });
    world.json(["undo", guard]);
    world.json(["apply", guard, "--yes"]);
    expect(world.json(["ledger", "verify"]).ok).toBe(true);
  });
});

import { describe, expect, test } from "vitest";
import { releasedHome, SHOWN } from "./support/released-home.js";

const byId = (rows) => [...rows].sort((a, b) => a.id.localeCompare(b.id));

describe("the home that 968cbec wrote", () => {
  test("opens whole", () => {
    const flywheel = releasedHome().open();
    expect(byId(flywheel.calls())).toMatchObject(byId(SHOWN.calls));
    expect(byId(flywheel.episodes())).toMatchObject(byId(SHOWN.episodes));
    expect(byId(flywheel.clusters())).toMatchObject(byId(SHOWN.clusters).map(({ state, ...counts }) => counts));
    expect(byId(flywheel.fixes())).toMatchObject(byId(SHOWN.fixes));
    expect(flywheel.verifyLedger()).toMatchObject({ ok: true, entries: SHOWN.ledgerEntries });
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
    expect(flywheel.verifyLedger()).toMatchObject({ ok: true, entries: SHOWN.ledgerEntries + 1 });
  });
});

import { execFile, spawnSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { Store } from "../src/store/store.js";
import { releasedHome, SHOWN } from "./support/released-home.js";
import { CLI, createWorld, SCRIPT_MISTAKE, snapshot } from "./support/world.js";

describe.runIf(process.platform === "linux")("a read-only home", () => {
  /** Nothing but the project can be written to, not even a temporary folder. */
  function runReadOnly(world, ...args) {
    const mounts = ["--ro-bind", "/", "/", "--dev", "/dev", "--bind", world.project, world.project];
    return spawnSync("bwrap", [...mounts, process.execPath, CLI, ...args], { env: world.env, encoding: "utf8" });
  }

  test("answers what only reads, and refuses a change before it touches a file", async () => {
    const world = createWorld();
    world.repeat(SCRIPT_MISTAKE);
    const { flywheel, fix } = await world.proposed();
    const json = (...args) => JSON.parse(runReadOnly(world, ...args, "--json").stdout);
    expect(json("status")).toEqual(flywheel.status());
    expect(json().clusters).toEqual(flywheel.summary().clusters);
    expect(json("forget", "--project", world.project, "--dry-run").sessions).toBe(3);

    const before = snapshot(world.project);
    const refusal = { code: "store_unusable", message: expect.stringContaining("is read-only") };
    expect(json("apply", fix.id, "--yes").error).toMatchObject(refusal);
    expect(json("ignore", fix.cluster).error).toMatchObject(refusal);
    expect(snapshot(world.project)).toEqual(before);
  });

  test("is read with its write-ahead log, as a backup of a home in use has it", async () => {
    const world = createWorld();
    world.repeat(SCRIPT_MISTAKE);
    const flywheel = await world.harvested();
    const backup = join(world.root, "backup");
    cpSync(flywheel.home, backup, { recursive: true, filter: (path) => !path.endsWith("-shm") });
    expect(JSON.parse(runReadOnly(world, "clusters", "--json", "--in", backup).stdout)).toEqual(flywheel.clusters());
  });

  test("is read even when its store is due for an upgrade", () => {
    const world = releasedHome();
    const { status, stdout } = runReadOnly(world, "export", "calls");
    expect([status, stdout.trim().split("\n").length]).toEqual([0, SHOWN.calls.length]);
  });
});

describe("a second command", () => {
  const start = (world, ...args) => promisify(execFile)(process.execPath, [CLI, ...args], { env: world.env });

  test("waits for the first, and then works on the file as the first left it", async () => {
    const world = createWorld();
    world.write("CLAUDE.md", "# Rules\n");
    world.repeat(SCRIPT_MISTAKE);
    const { flywheel, fix } = await world.proposed();
    const store = new Store(flywheel.home);
    // A long write of another's lets all of them read their files before any can write.
    store.db.exec("BEGIN IMMEDIATE");
    const commands = [1, 2].flatMap(() => [start(world, "apply", fix.id, "--yes"), start(world, "hook", "install")]);
    await sleep(2_000);
    store.db.exec("COMMIT");
    await Promise.all(commands);
    store.close();
    expect(flywheel.verifyLedger()).toMatchObject({ ok: true, entries: 2 });
    expect(world.read(join(world.project, "CLAUDE.md")).split(fix.advice)).toHaveLength(2);
  });
});

import { execFile, spawnSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Journal } from "../../../../src/platform/store/tables/journal.js";
import { releasedHome, SHOWN } from "../../../support/released-home.js";
import { CLI, createWorld, SCRIPT_MISTAKE, snapshot } from "../../../support/world.js";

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

describe.runIf(process.platform === "linux")("a second command", () => {
  function waitsForLock(pid) {
    const { stdout } = spawnSync("ls", ["-l", `/proc/${pid}/fd`], { encoding: "utf8" });
    return stdout.includes("locks/home");
  }

  test("waits for a write that is under way, and then works on the file as that left it", async () => {
    const world = createWorld();
    world.repeat(SCRIPT_MISTAKE);
    const { flywheel, fix } = await world.proposed();
    const { begin } = Journal.prototype;
    let second = null;
    const spy = vi.spyOn(Journal.prototype, "begin").mockImplementationOnce(function (write) {
      const entry = begin.call(this, write);
      second = promisify(execFile)(process.execPath, [CLI, "apply", fix.id, "--yes"], { env: world.env });
      // The first stands between its journal and its file, until the second has either met the lock or gone past it.
      while (this.unfinished().some(({ seq }) => seq === entry.seq) && !waitsForLock(second.child.pid));
      return entry;
    });
    onTestFinished(() => spy.mockRestore());
    await flywheel.apply(fix.id, { approved: true });
    await second;
    expect(flywheel.verifyLedger()).toMatchObject({ ok: true, entries: 1 });
    expect(world.read("CLAUDE.md").split(fix.advice)).toHaveLength(2);
  });
});

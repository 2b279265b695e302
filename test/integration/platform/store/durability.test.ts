import { execFile, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync, mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import Database from "libsql";
import { expect, test } from "vitest";
import { fails, ok, PYTHON_MISTAKE, prompt } from "../../../support/transcripts.js";
import { CLI, contentsOf, createWorld } from "../../../support/world.js";

/** Records that count towards a file's size, and that a reader passes over at little cost. */
const BALLAST = `${JSON.stringify({ type: "progress", data: "x".repeat(100_000) })}\n`.repeat(28);

/** The same in every busy world. */
let plainContents = null;

/** Enough bytes for a second thread, enough rows for many commits, and one file that takes several of them. */
function busyWorld() {
  const world = createWorld();
  const turn = (index) => [
    prompt(index % 5 === 0 ? "No, that is wrong" : `Task ${index}`),
    ...PYTHON_MISTAKE.slice(index % 2),
    ok(`cat file-${index}`, "text"),
    fails(
      `make target-${index % 7}`,
      `make: *** No rule to make target 'target-${index % 7}'.  Stop.\n${"x ".repeat(600)}`,
      2,
    ),
  ];
  const turns = (count) => Array.from({ length: count }, (_, index) => turn(index)).flat();
  const paths = [500, ...Array(8).fill(20)].map((count) => world.claude(turns(count), { cwd: "/work/busy" }));
  for (const path of paths) appendFileSync(path, BALLAST);
  const homeNamed = (name) => ({ FLYWHEEL_HOME: join(world.root, name) });
  /** One small harvest after another, so on one thread, and with each file's rows in commits of their own. */
  const expected = async () => {
    if (plainContents) return plainContents;
    const flywheel = world.open(homeNamed("plain"));
    for (const path of paths) await flywheel.harvest({ paths: [path] });
    plainContents = contentsOf(flywheel);
    return plainContents;
  };
  return { world, homeNamed, expected };
}

function faultsIn(home) {
  const db = new Database(join(home, "flywheel.db"));
  const integrity = db.prepare("PRAGMA integrity_check").pluck().all();
  return [...integrity.filter((row) => row !== "ok"), ...db.prepare("PRAGMA foreign_key_check").all()];
}

const sizeOf = (home) =>
  ["flywheel.db", "flywheel.db-wal"].reduce(
    (sum, name) => sum + (statSync(join(home, name), { throwIfNoEntry: false })?.size ?? 0),
    0,
  );

test("killed again and again, harvest leaves a whole store each time, and ends with the same one", async () => {
  const { world, homeNamed, expected } = busyWorld();
  const whole = await expected();
  const counts = [];
  // It is killed as its files reach each size: on creating them, in the migration, and in one commit or another.
  for (const [round, bytes] of [0, 1, 100_000, 500_000, 1_000_000, 1_600_000, 2_200_000].entries()) {
    const home = homeNamed(`killed-${round}`);
    for (const growth of [bytes, 300_000]) {
      const limit = sizeOf(home.FLYWHEEL_HOME) + growth;
      const child = spawn(process.execPath, [CLI, "harvest"], { env: { ...world.env, ...home }, stdio: "ignore" });
      const exit = once(child, "exit");
      const isDue = () => existsSync(join(home.FLYWHEEL_HOME, "flywheel.db")) && sizeOf(home.FLYWHEEL_HOME) >= limit;
      while (child.exitCode === null && !isDue()) await sleep(1);
      child.kill("SIGKILL");
      await exit;
      const clusters = await world.json(["clusters"], home);
      counts.push(clusters.reduce((sum, { calls }) => sum + calls, 0));
    }
    expect(faultsIn(home.FLYWHEEL_HOME)).toEqual([]);
    expect(contentsOf(await world.harvested(home))).toEqual(whole);
  }
  const failed = whole.calls.filter(({ status }) => status === "failed").length;
  expect(counts.some((count) => count > 0 && count < failed)).toBe(true);
});

test("several runs at once end with the same store as one", async () => {
  const { world, expected } = busyWorld();
  await Promise.all([1, 2, 3].map(() => promisify(execFile)(process.execPath, [CLI, "harvest"], { env: world.env })));
  expect(contentsOf(world.open())).toEqual(await expected());
});

test.runIf(process.platform === "linux").each(["16k", "200k", "1500k"])(
  "on a disk of %s, harvest says that it is full, and finishes once there is room",
  async (size) => {
    const { world, homeNamed, expected } = busyWorld();
    const [disk, roomy] = [join(world.root, "disk"), homeNamed("roomy")];
    mkdirSync(disk);
    const script = `mount -t tmpfs -o size=${size} none "$1" || exit 99
      "$3" "$4" harvest --out "$1"; status=$?; cp -r "$1" "$2"; exit $status`;
    const command = [
      "--map-root-user",
      "--mount",
      "sh",
      "-c",
      script,
      "sh",
      disk,
      roomy.FLYWHEEL_HOME,
      process.execPath,
      CLI,
    ];
    const { status, stderr } = spawnSync("unshare", command, { env: world.env, encoding: "utf8" });
    expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringMatching(/\bfull\b/) });
    expect(stderr).not.toContain("bug");
    expect(contentsOf(await world.harvested(roomy))).toEqual(await expected());
    expect(faultsIn(roomy.FLYWHEEL_HOME)).toEqual([]);
  },
);

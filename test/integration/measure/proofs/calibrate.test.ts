import { join } from "node:path";
import { expect, test } from "vitest";
import { createWorld, GREET_MISTAKE } from "../../../support/world.js";

function witnessFile(world, content, name = "witnesses/all.json") {
  return world.write(join(world.root, name), JSON.stringify(content));
}

test("tells stable from flaky witnesses, in flywheel 0.1's files and with its flags", async () => {
  const world = createWorld();
  const witness = (cmd, more = {}) => ({ kind: "command", cmd, cwd: world.project, replayable: true, ...more });
  // A byte is the exit code, so four runs agree once in millions.
  const dice = "exit $(od -An -N1 -tu1 /dev/urandom)";
  witnessFile(world, [{ witnesses: [witness("test ! -e made && touch made"), witness(dice)] }], "witnesses/a.json");
  witnessFile(world, { failure: { witness: witness("true", { cwd: "/no/such/project" }) } }, "witnesses/b.json");
  witnessFile(world, [witness("sleep 600", { observed_exit_code: 124 }), witness("false")], "witnesses/c.json");
  const flags = ["--repeats", "4", "--timeout-ms", "30000", "--max-witnesses", "4", "--max-total-ms", "600000"];
  expect(await world.json(["calibrate", "--witnesses", join(world.root, "witnesses"), ...flags])).toMatchObject({
    stable: 1,
    flaky: 1,
    leftOut: 1,
    witnesses: [
      { stability: "stable", endings: [{ exitCode: 0, signature: null, runs: 4 }] },
      { stability: "flaky", runs: 4 },
      { stability: "could_not_run", runs: 0 },
      { stability: "timed_out", runs: 0 },
    ],
  });
  expect((await world.run(["calibrate", "--repeats", "1"])).status).toBe(2);
});

test("takes a cluster's witnesses, or one of each cluster in the store", async () => {
  const world = createWorld();
  world.repeat(GREET_MISTAKE);
  const flywheel = await world.harvested();
  const [{ id, signature }] = flywheel.clusters();
  const witnesses = [{ cluster: id, stability: "stable", endings: [{ exitCode: 127, signature, runs: 2 }] }];
  expect(await flywheel.calibrate({ repeats: 2 })).toMatchObject({ witnesses });
  expect(await flywheel.calibrate({ repeats: 2, cluster: id })).toMatchObject({ witnesses });
});

test("a witness that meets a time limit is not called stable unless that was asked for", async () => {
  const world = createWorld();
  const options = {
    witnesses: witnessFile(world, { cmd: "sleep 600", cwd: world.project }),
    repeats: 2,
    timeoutMs: 100,
  };
  const first = async (more) => (await world.open().calibrate({ ...options, ...more })).witnesses[0];
  expect((await first({})).stability).toBe("timed_out");
  expect(await first({ includeTimeouts: true })).toMatchObject({ stability: "stable", endings: [{ exitCode: 124 }] });
  expect((await first({ includeTimeouts: true, maxTotalMs: 50 })).stability).toBe("unfinished");
});

test.each([[[]], [{ cmd: "true" }], [{ cmd: 3, cwd: "/" }]])("refuses a file that holds %j", async (content) => {
  const world = createWorld();
  await expect(world.open().calibrate({ witnesses: witnessFile(world, content) })).rejects.toMatchObject({
    code: "bad_input",
  });
});

import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, expect, test } from "vitest";
import { skipStoreCopies } from "../../../support/store-copies.js";
import { fails, ok, tool } from "../../../support/transcripts.js";
import { createWorld, GREET_MISTAKE } from "../../../support/world.js";

async function measure(world, kind, options = {}, env = {}) {
  const { flywheel, fix } = await world.proposed({ kind }, env);
  return (await flywheel.measure(fix.id, options))[0];
}

beforeEach(skipStoreCopies);

describe("advice", () => {
  const mistake = (ending) => [
    fails(`greet world${ending}`, "bash: line 1: greet: command not found", ending ? 0 : 127),
    ok(`greet2 world${ending}`),
  ];

  test.each([
    ["works", "", "echo hi > made.txt", "confirmed"],
    ["works behind a pipe", " | tail -1", "echo hi", "confirmed"],
    ["is cut short by head", " | head -1", "yes", "confirmed"],
    ["runs tests that are red", "", "echo '2 failed in 0.1s'; exit 1", "confirmed"],
    ["fails without explaining", "", "exit 1", "refuted"],
    ["crashes behind a pipe", " 2>&1 | tail -1", "echo oops; exit 9", "refuted"],
    ["crashes behind || true", " || true", "exit 9", "refuted"],
    ["crashes before another job's red report", "; sh -c 'echo 2 failed in 0.1s; exit 1'", "exit 9", "refuted"],
    ["is killed after a red report", "", "echo '2 failed in 0.1s'; exit 139", "refuted"],
    ["works before another job fails", "; sh -c 'exit 4'", "true", "confirmed"],
    ["needs the network", "", "echo 'Could not resolve host: example.test'; exit 6", "could_not_run"],
  ])("when the advised form %s", async (_what, ending, script, verdict) => {
    const world = createWorld();
    world.repeat(mistake(ending));
    world.installTool("greet2", script);
    const evidence = await measure(world, "note");
    expect(evidence).toMatchObject({ method: "advice", verdict });
    expect(evidence.runs.map(({ command }) => command)).toEqual([`greet world${ending}`, `greet2 world${ending}`]);
    expect(evidence.runs[1].output).not.toContain("flywheel");
    expect(existsSync(join(world.project, "made.txt"))).toBe(false);
  });

  test.each([
    ["now works", "true"],
    ["now fails in another way", "echo 'error: no such planet'; exit 1"],
  ])("is not reproduced when the failed form %s", async (detail, script) => {
    const world = createWorld();
    world.repeat(GREET_MISTAKE);
    world.installTool("greet", script);
    expect(await measure(world, "note")).toMatchObject({
      verdict: "not_reproduced",
      detail: expect.stringContaining(detail),
    });
  });

  test("the time limit is no verdict on the fix", async () => {
    const world = createWorld();
    world.repeat(GREET_MISTAKE);
    world.installTool("greet2", "sleep 600");
    expect((await measure(world, "note", { timeoutMs: 2000 })).verdict).toBe("could_not_run");
  });

  test.each([
    ["is not on this machine", () => "/no/such/project"],
    ["still hide your home", (world) => world.home],
  ])("runs nothing where the directory %s", async (detail, cwdOf) => {
    const world = createWorld();
    world.repeat(GREET_MISTAKE, 3, { cwd: cwdOf(world) });
    expect(await measure(world, "note")).toMatchObject({
      verdict: "could_not_run",
      detail: expect.stringContaining(detail),
      runs: [],
    });
  });

  test.runIf(process.platform === "linux")("runs nothing without a sandbox", async () => {
    const world = createWorld();
    const trace = join(world.root, "trace");
    world.repeat(mistake(`; echo > ${trace}`));
    expect(await measure(world, "note", {}, { PATH: world.tools })).toMatchObject({
      verdict: "could_not_run",
      runs: [],
    });
    expect(existsSync(trace)).toBe(false);
  });

  test("stock advice is not replayable", async () => {
    const world = createWorld();
    world.repeat([tool("Edit", { file_path: "/a" }, "File has not been read yet.")]);
    expect((await measure(world, "note")).verdict).toBe("not_replayable");
  });
});

describe("backtest", () => {
  test("the gate sees working calls that came after the guard was measured", async () => {
    const world = createWorld();
    world.repeat(GREET_MISTAKE);
    const { flywheel, fix } = await world.proposed({ kind: "guard" });
    await flywheel.measure(fix.id);
    expect(flywheel.plan(fix.id).gate.ruling).toBe("needs_approval");
    world.claude([ok("greet again")]);
    await flywheel.harvest();
    expect(flywheel.plan(fix.id).gate.ruling).toBe("block");
  });

  test("counts only calls in the guard's scope since the failure began", async () => {
    const world = createWorld();
    world.claude([ok("greet before")]);
    world.repeat([...GREET_MISTAKE, ok("echo greet")]);
    world.claude([ok("greet elsewhere")], { cwd: "/other/project" });
    expect(await measure(world, "guard")).toMatchObject({
      verdict: "confirmed",
      figures: { checked: 9, failures: 3, caught: 3, workingStopped: 0 },
    });
  });

  test.each([ok("greet again"), fails("greet tests", "1 failed in 0.1s")])(
    "one call that did its job refutes a guard, and no approval lands it: %j",
    async (working) => {
      const world = createWorld();
      world.repeat(GREET_MISTAKE);
      world.claude([working]);
      const { flywheel, fix } = await world.proposed({ kind: "guard" });
      expect(await flywheel.measure(fix.id)).toMatchObject([
        { verdict: "refuted", figures: { caught: 3, workingStopped: 1 } },
      ]);
      await expect(flywheel.apply(fix.id, { approved: true })).rejects.toMatchObject({ code: "blocked" });
    },
  );
});

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { Store } from "../../../src/platform/store/store.js";
import { fails, ok, PYTHON_MISTAKE } from "../../support/transcripts.js";
import { CLI, contentsOf, createWorld, GREET_SCRIPT, SCRIPT_MISTAKE } from "../../support/world.js";

const ELSEWHERE = [fails("make launch-codes", "make: *** No rule to make target 'launch-codes'.  Stop.", 2), ok("ls")];

async function knownWorld() {
  const world = createWorld();
  world.write("greet.sh", GREET_SCRIPT);
  world.repeat(SCRIPT_MISTAKE);
  world.repeat([...PYTHON_MISTAKE, ...ELSEWHERE], 2, { cwd: "/work/other" });
  return { world, flywheel: await world.harvested(), project: world.project };
}

test("a real client looks up an error and lists the pitfalls, and changes nothing", async () => {
  const { world, flywheel } = await knownWorld();
  const before = contentsOf(flywheel);
  const client = new Client({ name: "test", version: "0" });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [CLI, "mcp"], env: world.env, cwd: world.project }),
  );
  onTestFinished(() => client.close());
  const call = (name, args = {}) => client.callTool({ name, arguments: args });

  const { tools } = await client.listTools();
  expect(tools.map(({ name, annotations }) => [name, annotations.readOnlyHint])).toEqual([
    ["look_up_error", true],
    ["list_pitfalls", true],
  ]);
  const found = await call("look_up_error", { command: "./greet.sh you", error: "zsh: permission denied: ./greet.sh" });
  expect(found.content[0].text).toMatch(/What worked, in 3 sessions: `sh \.\/greet\.sh …`/);
  expect((await call("look_up_error", { error: "something new" })).structuredContent).toEqual({ pitfall: null });
  expect((await call("list_pitfalls", { limit: 1 })).structuredContent.pitfalls).toMatchObject([{ sessions: 3 }]);
  expect(await call("look_up_error", { error: " " })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining("Give what was printed") }],
  });
  expect(contentsOf(flywheel)).toEqual(before);
});

test("of other projects, only facts about the machine are told", async () => {
  const { flywheel, project } = await knownWorld();
  const pitfalls = await flywheel.advice.pitfalls({ project });
  expect(pitfalls.map(({ worked }) => worked.summary)).toEqual([
    expect.stringContaining("sh ./greet.sh"),
    expect.stringContaining("python3"),
  ]);
  const mishap = { command: "make launch-codes", error: "make: *** No rule to make target 'launch-codes'.  Stop." };
  expect(await flywheel.advice.lookUp({ ...mishap, project })).toBeNull();
  expect(await flywheel.advice.lookUp({ ...mishap, project: "/work/other" })).toMatchObject({ sessions: 2 });
  await expect(flywheel.advice.pitfalls({ project: "/work/ohter" })).rejects.toThrow("There is no folder /work/ohter.");
});

test("another project's paths, scripts and errors are not told, though they are about the machine or alike", async () => {
  const world = createWorld();
  const quota = (tenant) => fails("zebrasync push", `zebrasync: the tenant ${tenant} has no quota left for this month`);
  const elsewhere = [
    fails("python job.py", "bash: line 1: python: command not found", 127),
    ok("/work/wombat/.venv/bin/python job.py"),
    fails("./wombat.sh --fast", "error: unknown option '--fast'", 2),
    ok("./wombat.sh"),
    quota("wombat"),
  ];
  world.repeat(elsewhere, 3, { cwd: "/work/wombat" });
  world.repeat([quota("ibex")], 2);
  const flywheel = await world.harvested();
  expect(
    flywheel
      .clusters()
      .map(({ about, sessions }) => `${about.kind} ${sessions}`)
      .sort(),
  ).toEqual(["machine 3", "machine 3", "project 5"]);
  expect(JSON.stringify(flywheel.clusters({ project: world.project }))).toContain("wombat");
  expect(await flywheel.advice.pitfalls({ project: world.project })).toMatchObject([
    { title: expect.stringContaining("ibex") },
  ]);
});

test("an error is found without its command", async () => {
  const { flywheel, project } = await knownWorld();
  const error = "Exit code 126\nbash: line 1: ./greet.sh: Permission denied\n";
  expect(await flywheel.advice.lookUp({ error, project })).toMatchObject({ sessions: 3 });
});

test("a fix's advice is given once it is proven, and no longer once it is rejected", async () => {
  const { flywheel, project } = await knownWorld();
  const adviceNow = async () => (await flywheel.advice.pitfalls({ project }))[0].advice;
  const fix = await flywheel.propose(flywheel.clusters()[0].id);
  expect(await adviceNow()).toBeNull();
  await flywheel.measure(fix.id);
  expect(await adviceNow()).toBe(fix.advice);
  flywheel.review.reject(fix.id);
  expect(await adviceNow()).toBeNull();
});

test("a fix that was made from a forgotten session is not told, though it stays applied", async () => {
  const { flywheel, project } = await knownWorld();
  const lookUp = () => flywheel.advice.lookUp({ error: "bash: line 1: ./greet.sh: Permission denied", project });
  const fix = await flywheel.propose(flywheel.clusters()[0].id);
  await flywheel.review.approve(fix.id);
  expect((await lookUp()).advice).toBe(fix.advice);
  const { session } = [...flywheel.calls()].find(({ id }) => id === fix.criterion.witnesses[0].call);
  expect((await flywheel.forget({ session })).appliedFixes).toEqual([fix.id]);
  expect(await lookUp()).toMatchObject({ sessions: 2, advice: null });
});

test("the cure is withheld while a field trial of it runs", async () => {
  const { flywheel, project } = await knownWorld();
  const fix = await flywheel.propose(flywheel.clusters()[0].id);
  const store = new Store(flywheel.home);
  onTestFinished(() => store.close());
  store.field.add({ id: "ft_1", fix: fix.id, design: { takenOut: [] }, seed: "seed", startedAt: 0, deadline: 1 });
  expect((await flywheel.advice.pitfalls({ project })).map(({ worked }) => worked !== null)).toEqual([false, true]);
  store.field.end("ft_1", { reason: "deadline", at: 1 });
  expect((await flywheel.advice.pitfalls({ project })).map(({ worked }) => worked !== null)).toEqual([true, true]);
});

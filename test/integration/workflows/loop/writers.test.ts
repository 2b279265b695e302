import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { serveAnswers } from "../../../support/answers.mjs";
import { sessionOf } from "../../../support/formats/pi-sessions.js";
import { skipStoreCopies } from "../../../support/store-copies.js";
import { fails, toJsonl, tool } from "../../../support/transcripts.js";
import { createWorld, GREET_MISTAKE, snapshot } from "../../../support/world.js";
import { EDIT, ERROR, NOTE, scriptedWriter, unsolvedWorld } from "../../../support/writers.js";

const results = ({ steps }) => steps.map(({ result }) => result);

function withUnsolved(amount) {
  const world = createWorld();
  for (let index = 0; index < amount; index++)
    world.repeat([fails(`tool${index}`, `bash: tool${index}: command not found`, 127)], 2);
  return world.open();
}

beforeEach(skipStoreCopies);

test("an environment fix is replayed and queued, never landed, and not paid for twice", async () => {
  const { world, flywheel } = await unsolvedWorld();
  const before = snapshot(world.project);
  const writer = scriptedWriter(EDIT);
  const [{ result, plan }] = (await flywheel.loop({ writer, apply: true })).steps;
  expect([result, plan.evidence]).toMatchObject(["queued", [{ method: "replay", verdict: "confirmed" }]]);

  world.claude([fails("sh report.sh", ERROR, 1)]);
  for (const options of [{ writer, apply: true }, {}])
    expect((await flywheel.loop(options)).steps).toMatchObject([{ result: "queued", plan: { fix: plan.fix } }]);
  expect(writer.briefs).toHaveLength(1);
  expect(snapshot(world.project)).toEqual(before);

  await flywheel.apply(plan.fix.id, { approved: true });
  expect(results(await flywheel.loop({ writer }))).toEqual(["already_fixed"]);
});

test("a set-up command is run in the sandbox, without the network", async () => {
  const { world, flywheel } = await unsolvedWorld();
  const server = await serveAnswers([{ text: "" }]);
  const call = `fetch("${server.address}/v1/messages", { method: "POST", body: "{}" }).catch(() => {})`;
  const setup = `node -e '${call}'; cp settings.sample settings.ini`;
  const writer = scriptedWriter({ kind: "environment", advice: "Make the settings.", setup });
  const { steps } = await flywheel.loop({ writer, apply: true }).finally(server.close);
  expect(steps).toMatchObject([{ plan: { evidence: [{ method: "replay", verdict: "could_not_run" }] } }]);
  expect([server.requests, existsSync(join(world.project, "settings.ini"))]).toEqual([[], false]);
});

test("an approved set-up command counts as a fix only once its replay is green", async () => {
  const { world, flywheel } = await unsolvedWorld();
  const writer = scriptedWriter({ kind: "environment", advice: "Make it.", setup: "cp settings.sample settings.ini" });
  const [{ plan }] = (await flywheel.loop({ writer })).steps;
  const { replay } = await flywheel.apply(plan.fix.id, { approved: true });
  expect([plan.fix.verdict, flywheel.clusters()[0].state]).toEqual(["confirmed", "recurring"]);
  const after = async () => [
    (await replay()).verdict,
    flywheel.clusters()[0].state,
    ...results(await flywheel.loop({ writer })),
  ];
  expect(await after()).toEqual(["not_fixed", "recurring", "queued"]);
  world.write("settings.ini", "colour=blue\n");
  expect(await after()).toEqual(["confirmed", "fixed", "already_fixed"]);
  expect(writer.briefs).toHaveLength(1);
});

test("an edit that was rejected is refused when it comes back with less text around it", async () => {
  const { flywheel } = await unsolvedWorld();
  const writer = scriptedWriter(EDIT, { ...EDIT, find: ".ini", replace: ".sample" }, NOTE);
  await flywheel.review.reject((await flywheel.loop({ writer })).steps[0].plan.fix.id);
  expect((await flywheel.loop({ writer })).steps).toMatchObject([{ plan: { fix: NOTE } }]);
});

test("an environment fix answers for a client that has no hook, too", async () => {
  const { world } = await unsolvedWorld({ sessions: 1 });
  for (const session of ["a", "b"]) {
    const entries = sessionOf({
      session,
      cwd: world.project,
      steps: [{ prompt: "Go" }, fails("sh report.sh", ERROR, 1)],
    });
    world.write(join(world.home, `.pi/agent/sessions/${session}.jsonl`), toJsonl(entries));
  }
  const writer = scriptedWriter(EDIT);
  const { steps } = await world.open().loop({ writer });
  expect(steps).toMatchObject([{ result: "queued", cluster: { agents: ["pi", "claude-code"] } }]);
  expect(writer.briefs).toHaveLength(1);
});

test("a dry run asks no writer, but shows echo's placeholder", async () => {
  const { world } = await unsolvedWorld();
  const before = snapshot(world.project);
  const { stdout } = await world.run(["loop", "--dry-run", "--llm-command", `touch ${world.project}/ran`]);
  expect(stdout).toContain("The command writer would be asked.");
  const home = join(world.env.FLYWHEEL_HOME, "episodes");
  expect(
    (await world.json(["loop", "--mode", "review", "--in", home, "--llm", "echo", "--dry-run"])).steps,
  ).toMatchObject([{ result: "queued", plan: { fix: { source: "placeholder" } } }]);
  expect([snapshot(world.project), world.open().fixes()]).toEqual([before, []]);
});

test("a placeholder in the queue does not keep a model from being asked", async () => {
  const { flywheel } = await unsolvedWorld();
  expect(results(await flywheel.loop({ llm: "echo", apply: true }))).toEqual(["queued"]);
  expect((await flywheel.loop({ writer: scriptedWriter(NOTE) })).steps).toMatchObject([{ plan: { fix: NOTE } }]);
});

test("a rejected fix is not derived again from more sessions, and only then is a writer asked", async () => {
  const world = createWorld();
  world.repeat(GREET_MISTAKE);
  const flywheel = world.open();
  const writer = scriptedWriter(NOTE);
  const [{ plan }] = (await flywheel.loop({ writer })).steps;
  expect(writer.briefs).toEqual([]);
  await flywheel.review.reject(plan.fix.id);
  world.claude(GREET_MISTAKE);
  expect(results(await flywheel.loop({ apply: true }))).toEqual(["rejected"]);
  await expect(flywheel.propose(plan.fix.cluster)).rejects.toThrow("rejected");
  expect((await flywheel.loop({ writer })).steps).toMatchObject([{ result: "queued", plan: { fix: NOTE } }]);
});

test("each blocked fix is in the next brief, and after three the loop falls back on stock advice", async () => {
  const { flywheel } = await unsolvedWorld();
  const writer = scriptedWriter({ ...EDIT, path: ".env", find: "" });
  const runs = [];
  for (let run = 0; run < 4; run++) runs.push(...(await flywheel.loop({ writer })).steps);
  expect(runs.map(({ result, plan }) => `${result} ${plan.fix.source}`)).toEqual([
    ...Array(3).fill("blocked model"),
    "queued stock",
  ]);
  expect(writer.briefs.map(({ data }) => data.alreadyTried.length)).toEqual([0, 1, 2]);
  expect(writer.briefs[1].data.alreadyTried[0].outcome).toContain("The gate blocks it");
});

test("stock advice on a tool's own error costs no brief", async () => {
  const world = createWorld();
  world.repeat([tool("Edit", { file_path: "/a" }, "File has not been read yet.")]);
  const writer = scriptedWriter(NOTE);
  expect((await world.open().loop({ writer })).steps).toMatchObject([{ plan: { fix: { source: "stock" } } }]);
  expect(writer.briefs).toEqual([]);
});

test("a run sends five briefs, and none that the writer had no fix for is sent again", async () => {
  const flywheel = withUnsolved(7);
  const writer = scriptedWriter({ kind: "none", reason: "Too little is shown." });
  const sent = [];
  for (let run = 0; run < 3; run++) sent.push((await flywheel.loop({ writer })) && writer.briefs.length);
  expect(sent).toEqual([5, 7, 7]);
});

test("a writer that fails is not asked again in that run, and is in the next", async () => {
  const flywheel = withUnsolved(2);
  const writer = scriptedWriter(new Error("It is down."), NOTE);
  expect(results(await flywheel.loop({ writer }))).toEqual(["error", "not_asked"]);
  expect((await flywheel.loop({ writer })).steps.map(({ plan }) => plan.fix.source)).toEqual(["model", "model"]);
});

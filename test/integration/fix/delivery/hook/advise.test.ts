import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { advicePath } from "../../../../../src/platform/home/advice-file.js";
import { readSessionEvents } from "../../../../../src/platform/home/trial-files.js";
import { Store } from "../../../../../src/platform/store/store.js";
import { runBesideModel, SESSION } from "../../../../support/real-clients.js";
import { createWorld, GREET_MISTAKE, GREET_SCRIPT, ROOT, SCRIPT_MISTAKE } from "../../../../support/world.js";

const DENIED = "bash: line 1: ./greet.sh: Permission denied";
const ADVICE = "this failure before. Use `sh ./greet.sh";

/** A note that is proposed, with advice turned on for Claude Code. */
async function setUp(mistake = SCRIPT_MISTAKE) {
  const world = createWorld();
  world.write("greet.sh", GREET_SCRIPT);
  world.repeat(mistake);
  const { flywheel, fix } = await world.proposed({ kind: "note" });
  await flywheel.installHook({ agent: "claude-code", advise: true });
  const fire = (payload, client = "command-cwd") => {
    const input = JSON.stringify({ session_id: "s", cwd: world.project, tool_name: "Bash", ...payload });
    const args = [join(ROOT, "dist/flywheel-hook.cjs"), flywheel.home, client];
    return spawnSync(process.execPath, args, { env: world.env, input, encoding: "utf8" });
  };
  const tool_input = { command: "./greet.sh" };
  const fail = (more = {}) =>
    fire({ hook_event_name: "PostToolUseFailure", tool_input, error: `Exit code 126\n${DENIED}`, ...more });
  const published = () => JSON.parse(readFileSync(advicePath(flywheel.home, "claude-code"), "utf8")).answers.length;
  const judge = (verdict, ending = "transaction") => {
    const store = new Store(flywheel.home);
    const evidence = { id: "ev_1", fix: fix.id, method: "advice", verdict, figures: {}, detail: "" };
    store[ending](() => store.fixes.addEvidence({ ...evidence, measuredAt: new Date().toISOString() }));
    store.close();
  };
  return { world, flywheel, fix, fire, fail, published, judge };
}

const SILENT = { status: 0, stdout: "", stderr: "" };

test("advice is given only for that failure, in the fix's project, and a broken file holds nobody up", async () => {
  const { world, flywheel, fire, fail, judge } = await setUp();
  judge("confirmed");
  expect(fail().stdout).toContain(ADVICE);
  expect(fail({ cwd: world.home })).toMatchObject(SILENT);
  expect(fail({ error: "Exit code 127\nbash: line 1: ./greet.sh: No such file or directory" })).toMatchObject(SILENT);

  for (const agent of ["codex", "gemini-cli"]) await flywheel.installHook({ agent, advise: true });
  const codex = (command) =>
    fire({ hook_event_name: "PostToolUse", tool_input: { command }, tool_response: `${DENIED}\n` }, "session-cwd");
  expect(codex("./greet.sh").stdout).toContain(ADVICE);
  expect(codex("cat old.log")).toMatchObject(SILENT);
  const tool_response = { llmContent: `Output: ${DENIED}\nExit Code: 126\nProcess Group PGID: 7` };
  const gemini = { hook_event_name: "AfterTool", tool_name: "run_shell_command", tool_response };
  expect(fire({ ...gemini, tool_input: { command: "./greet.sh" } }, "gemini-cli").stdout).toContain(ADVICE);

  world.write(advicePath(flywheel.home, "claude-code"), "{");
  expect(fail()).toMatchObject({ status: 0, stdout: "", stderr: expect.stringContaining("flywheel hook:") });
});

test("what is published follows the fix as it is measured, rejected, applied, undone and forgotten", async () => {
  const { world, flywheel, fix, published, judge } = await setUp();
  const steps = [
    ["unmeasured", () => undefined, 0],
    ["rehearsed", () => judge("confirmed", "rehearse"), 0],
    ["confirmed", () => judge("confirmed"), 1],
    ["rejected", () => flywheel.review.reject(fix.id), 0],
    ["reopened", () => flywheel.review.reopen(fix.id), 1],
    ["applied", () => flywheel.apply(fix.id, { approved: true }), 1],
    ["undone", () => flywheel.undo(fix.id), 0],
    ["applied again", () => flywheel.apply(fix.id, { approved: true }), 1],
    ["forgotten", () => flywheel.forget({ project: world.project }), 0],
  ];
  for (const [name, step, expected] of steps) {
    await step();
    expect(published(), name).toBe(expected);
  }
});

test("advice that a person undid stays untold when the loop queues it again, also under a new id", async () => {
  const { world, flywheel, fix, published } = await setUp();
  await flywheel.apply(fix.id, { approved: true });
  await flywheel.undo(fix.id);
  for (const isSameId of [true, false]) {
    const [{ plan }] = (await flywheel.loop({ mode: "review" })).steps;
    expect([plan.fix.id === fix.id, plan.fix.state, plan.fix.verdict]).toEqual([isSameId, "queued", "confirmed"]);
    expect(published()).toBe(0);
    expect(await flywheel.advice.pitfalls({ project: world.project })).toMatchObject([{ advice: null, worked: null }]);
    world.claude(SCRIPT_MISTAKE);
  }
});

test("a note that is reworded after it was published is given in its new words", async () => {
  const { world, flywheel, fix, fail } = await setUp();
  await flywheel.apply(fix.id, { approved: true });
  world.write("CLAUDE.md", world.read("CLAUDE.md").replace(fix.advice, "Go through `bash`."));
  expect(fail().stdout).toContain('this failure before. Go through `bash`."');
});

test("no session in a field trial of the cluster is advised, and one outside it is", async () => {
  const { flywheel, fire, fail, judge } = await setUp();
  judge("confirmed");
  const guard = await flywheel.propose(flywheel.clusters()[0].id, { kind: "guard" });
  const { id } = await flywheel.field.start(guard.id, { approved: true, seed: "b" });
  const sessionIn = (arm) => readSessionEvents(flywheel.home, id).find((each) => each.arm === arm)?.session;
  for (let index = 0; index < 8 && !(sessionIn("control") && sessionIn("treated")); index++)
    fire({ hook_event_name: "SessionStart", source: "startup", session_id: `new-${index}` });
  for (const arm of ["control", "treated"]) expect(fail({ session_id: sessionIn(arm) ?? "s" })).toMatchObject(SILENT);
  expect(fail().stdout).toContain(ADVICE);
});

test("only the option registers a further event, and it stays until it is turned off", async () => {
  const flywheel = createWorld().open();
  const install = async (advise) => {
    const [{ path, advising }] = await flywheel.installHook({ agent: "codex", advise });
    return { advising, settings: readFileSync(path, "utf8"), file: existsSync(advicePath(flywheel.home, "codex")) };
  };
  const off = await install(undefined);
  expect(off).toEqual({ advising: false, settings: expect.not.stringContaining("PostToolUse"), file: false });
  const on = await install(true);
  expect(on).toEqual({ advising: true, settings: expect.stringContaining("PostToolUse"), file: true });
  expect([await install(undefined), await install(false), await install(true)]).toEqual([on, off, on]);
  await flywheel.uninstallHook();
  expect(await install(undefined)).toMatchObject({ advising: false, file: false });
});

test.runIf(process.platform === "linux")(
  "the real Claude Code shows the model the advice after the failure",
  async () => {
    const { world, flywheel, fix } = await setUp(GREET_MISTAKE);
    await flywheel.apply(fix.id, { approved: true });
    const { status, requests } = runBesideModel(world, { commands: ["greet world"] }, [...SESSION.claude, "Greet."]);
    expect(status).toBe(0);
    const advised = requests.map((request) => request.includes("this failure before. Use `greet2"));
    expect([advised[0], advised.at(-1)]).toEqual([false, true]);
  },
);

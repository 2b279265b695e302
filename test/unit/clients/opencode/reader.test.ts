import { join } from "node:path";
import { beforeEach, describe, expect, test } from "vitest";
import { opencode } from "../../../../src/clients/opencode/index.js";
import { databaseOf, exportOf, forkOf } from "../../../support/formats/opencode-sessions.js";
import { skipStoreCopies } from "../../../support/store-copies.js";
import { fails, ok, PYTHON_MISTAKE, prompt, tool } from "../../../support/transcripts.js";
import { contentsOf, createWorld, tokensIn } from "../../../support/world.js";

const TASK = prompt("Do the task");
const broken = (name, error, input = {}) => ({ tool: name, state: { status: "error", input, error } });
const user = (...parts) => ({ info: { role: "user" }, parts });

async function harvestExports(sessions, world = createWorld()) {
  for (const [index, session] of sessions.entries())
    world.write(join(world.home, `${index}.json`), JSON.stringify(session, null, 2));
  const flywheel = world.open();
  const report = await flywheel.harvest({ paths: [world.home] });
  return { ...contentsOf(flywheel), tokens: tokensIn(flywheel), report };
}
const harvestSteps = (...steps) => harvestExports([exportOf({ steps: [TASK, ...steps] })]);

beforeEach(skipStoreCopies);

describe("OpenCode calls", () => {
  test("a completed command has failed if its metadata holds an exit code", async () => {
    const { calls } = await harvestSteps(fails("./build", "(no output)", 3), ok("./build"));
    expect(calls).toMatchObject([{ status: "failed", exitCode: 3 }, { status: "ok" }]);
    expect(calls[0].message).not.toContain("no output");
  });

  test.each(["bash", "shell"])("a time-out and an abort show only in the %s trailer", async (name) => {
    const ended = (note) => fails("make", `started\n\n<${name}_metadata>\n${note}\n</${name}_metadata>`, null);
    const timeOut = ended(`${name} tool terminated command after exceeding timeout 1000 ms.`);
    const { calls } = await harvestSteps(timeOut, ended("User aborted the command"));
    expect(calls).toMatchObject([{ status: "failed", class: "timeout", exitCode: null }, { status: "excused" }]);
  });

  test("a failed edit or patch joins Claude Code's failed edits", async () => {
    const world = createWorld();
    world.claude([tool("Edit", { file_path: "/a.ts" }, "String to replace not found in file.")]);
    const steps = [
      TASK,
      broken("edit", "Could not find oldString in the file.", { filePath: "/b.ts" }),
      broken("apply_patch", "Error: apply_patch verification failed: Error: Failed to find expected lines", {
        patchText: "*** Begin Patch\n*** Update File: c.ts\n",
      }),
    ];
    const { calls, clusters } = await harvestExports([exportOf({ steps })], world);
    expect(calls.map(({ input }) => input).sort()).toEqual(["/a.ts", "/b.ts", "c.ts"]);
    expect(clusters).toMatchObject([{ class: "edit_no_match", calls: 3, agents: ["opencode", "claude-code"] }]);
  });

  test("a call that the client could not make is a failure, though it is recorded as completed", async () => {
    const output = "The arguments provided to the tool are invalid: Model tried to call unavailable tool 'ls'.";
    expect((await harvestSteps({ tool: "invalid", output })).calls).toMatchObject([{ class: "tool_unavailable" }]);
  });

  test("refusals and aborts are excused, and an aborted reply interrupts its episode", async () => {
    const { calls, episodes } = await harvestSteps(
      broken("bash", "Error: The user rejected permission to use this specific tool call."),
      broken("task", "Cancelled"),
      { ...broken("bash", "Tool execution aborted"), info: { error: { name: "MessageAbortedError" } } },
    );
    expect(calls.map(({ status }) => status)).toEqual(["excused", "excused", "excused"]);
    expect(episodes).toMatchObject([{ method: "transcript.interrupted" }]);
  });

  test("a running call has no result, and a pending one is not yet a call", async () => {
    const { calls } = await harvestSteps(
      { command: "make", state: { status: "running" } },
      { state: { status: "pending" } },
    );
    expect(calls).toMatchObject([{ input: "make", status: "unknown" }]);
  });

  test("calls that the provider only numbers stay apart", async () => {
    const { calls } = await harvestSteps(...PYTHON_MISTAKE.map((step) => ({ ...step, id: "call_0" })));
    expect(calls.map(({ id, status }) => `${id} ${status}`)).toEqual(["call_0 failed", "call_0 ok"]);
  });
});

describe("OpenCode conversations", () => {
  test("synthetic text, compaction and the user's own commands start no episode", async () => {
    const synthetic = (text) => ({ type: "text", text, synthetic: true });
    const { episodes, calls } = await harvestSteps(
      ok("a"),
      user({ type: "compaction", auto: true }),
      { info: { summary: true }, parts: [{ type: "text", text: "So far…" }] },
      user(synthetic("Continue if you have next steps")),
      ok("b"),
      user(synthetic("The following tool was executed by the user")),
      fails("mine", "no"),
      user({ type: "text", text: "Fix @a" }, { type: "file" }, synthetic("Called the Read tool")),
      ok("c"),
    );
    expect(episodes).toMatchObject([{ prompt: "Do the task", tokens: { output: 300 } }, { prompt: "Fix @a" }]);
    expect(calls.map(({ input }) => input)).toEqual(["a", "b", "c"]);
  });

  test("tokens count once for each step, and reasoning once whether or not the output includes it", async () => {
    const tokens = { total: 30, input: 10, output: 20, reasoning: 5 };
    const step = { type: "step-finish", tokens };
    expect((await harvestSteps({ info: { tokens }, parts: [step, step] }, ok("a"))).tokens.output).toBe(140);
  });

  test("subagents, and theirs, belong to the session at the top, even with one prompt at one time", async () => {
    const steps = [TASK, ok("ls")];
    const { episodes } = await harvestExports([
      exportOf({ session: "grandchild", parentID: "child", steps }),
      exportOf({ session: "child", parentID: "top", steps }),
      exportOf({ session: "top", steps }),
    ]);
    expect(episodes.map(({ session, subagent }) => `${session} ${subagent}`).sort()).toEqual([
      "top child",
      "top grandchild",
      "top null",
    ]);
  });

  const parent = exportOf({ session: "z", steps: [TASK, ...PYTHON_MISTAKE] });
  const fork = forkOf(parent, { session: "a", start: "2026-04-01", steps: [prompt("Go on"), ok("ls")] });

  test.each([
    ["after", [parent, fork]],
    ["before", [fork, parent]],
    ["without", [fork]],
  ])("a fork's copied history counts once, read %s its parent", async (_order, sessions) => {
    const { calls, episodes, tokens } = await harvestExports(sessions);
    expect([calls.length, episodes.length, tokens.output]).toEqual([3, 2, 300]);
  });

  test("a session in the store and in an export counts once, and a parent keeps what its fork copied", async () => {
    const world = createWorld();
    world.write(join(world.home, "0.db"), databaseOf([fork, parent]));
    const { calls, tokens } = await harvestExports([fork, parent], world);
    expect(calls.map(({ session }) => session)).toEqual(["z", "z", "a"]);
    expect(tokens.output).toBe(300);
  });

  test("a part of an unknown type is counted", async () => {
    const { report } = await harvestSteps({ parts: [{ type: "hologram" }] });
    expect(report.unknownRecords).toEqual([{ agent: "opencode", type: "part/hologram", count: 1 }]);
  });
});

describe("OpenCode folders", () => {
  test("only its databases are looked for, wherever the environment puts them", () => {
    const world = createWorld();
    const folder = join(world.root, "data/opencode");
    for (const name of ["auth.json", "opencode-dev.db", "opencode-dev.db-wal"]) world.write(join(folder, name), "");
    const env = { XDG_DATA_HOME: join(world.root, "data"), OPENCODE_DB: "mine.db" };
    expect(opencode.folders.transcripts({ env, userHome: world.home })).toEqual(
      ["opencode.db", "opencode-dev.db", "mine.db"].map((name) => join(folder, name)),
    );
  });

  test("a note goes into the file that is loaded, because a new AGENTS.md would hide CLAUDE.md", () => {
    const { project, home, write } = createWorld();
    const fileFor = (scope, env = {}) => opencode.instructions.noteFile(scope, { env, userHome: home });
    const [here, everywhere] = [{ kind: "project", root: project }, { kind: "machine" }];
    expect(fileFor(here)).toBe(join(project, "AGENTS.md"));
    const [claude, global] = [write("CLAUDE.md", "x"), write(join(home, ".claude/CLAUDE.md"), "x")];
    expect([fileFor(here), fileFor(everywhere)]).toEqual([claude, global]);
    expect(fileFor(everywhere, { OPENCODE_DISABLE_CLAUDE_CODE: "1" })).toBe(join(home, ".config/opencode/AGENTS.md"));
    expect(opencode.instructions.hiddenByCreating(join(project, "AGENTS.md"))).toBe(claude);
    expect(opencode.instructions.hiddenByCreating(join(project, "CONTEXT.md"))).toBeNull();
  });
});

import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { copilotCli } from "../../../../src/clients/copilot-cli/index.js";
import { event, eventsOf, shutdown } from "../../../support/formats/copilot-cli-sessions.js";
import { harvested } from "../../../support/harvested.js";
import { fails, ok, prompt, toJsonl, tool } from "../../../support/transcripts.js";
import { createWorld } from "../../../support/world.js";

const TASK = prompt("Do the task");
const harvestSteps = (...steps) => harvested({ "events.jsonl": toJsonl(eventsOf({ steps: [TASK, ...steps] })) });
const answered = (name, input, output) => ({ tool: name, input, output });
const bash = (output) => answered("bash", { command: "make" }, output);
const denied = (message, code = "denied") => ({ ...tool("bash", { command: "make" }, message), code });

describe("Copilot CLI calls", () => {
  test.each([
    [fails("make", "no", 2), { status: "failed", exitCode: 2, message: "no" }],
    [bash("no\n<exited with exit code 3>"), { status: "failed", exitCode: 3 }],
    [
      { ...bash("no"), completion: { shellExecution: { exitCode: 4 } } },
      { status: "failed", exitCode: 4 },
    ],
    [ok("cat log", "<exited with exit code 3>"), { status: "ok", exitCode: 0 }],
  ])("a successful call has its command's exit code (%#)", async (step, call) => {
    expect((await harvestSteps(step)).calls).toMatchObject([call]);
  });

  test.each([
    [tool("view", { path: "/a" }, "Path does not exist"), "tool-path-not-found"],
    [tool("edit", { path: "/a" }, "No match found"), "edit-text-not-found"],
    [tool("edit", { path: "/a" }, "Multiple matches found"), "edit-text-not-unique"],
    [tool("create", { path: "/a" }, "Path already exists"), "create-existing-file"],
    [tool("view", {}, '"path": Required'), "bad-tool-input:view"],
    [tool("ls", {}, "Tool 'ls' does not exist."), "tool-unavailable:ls"],
    [tool("read_bash", { shellId: "9" }, "Invalid shell ID: 9."), "unknown-background-task"],
    [denied("Denied by preToolUse hook: use just"), "blocked-by-hook:make"],
    [denied("Command not executed. The 'pkill' command is not allowed."), "kill-without-pid"],
  ])("error %# has its cause", async (step, signature) => {
    expect((await harvestSteps(step)).signatures).toEqual([signature]);
  });

  test("a patch and the early file tool name their files", async () => {
    const { calls } = await harvestSteps(
      tool("apply_patch", "*** Begin Patch\n*** Update File: a.ts\n"),
      tool("str_replace_editor", { command: "view", path: "/b.ts" }),
    );
    expect(calls.map(({ input }) => input)).toEqual(["a.ts", "/b.ts"]);
  });

  test("a refusal is excused, whether the result or the permission says so", async () => {
    const verdict = (id, kind) => ({
      id,
      meanwhile: [event("permission.completed", { toolCallId: id, result: { kind } })],
    });
    const { statuses } = await harvestSteps(
      denied("The user rejected this tool call.", "rejected"),
      { ...denied("No", "failure"), ...verdict("a", "denied-interactively-by-user") },
      ok("make", "", verdict("a", "approved")),
    );
    expect(statuses).toEqual(["excused", "excused", "ok"]);
  });

  test("an abort excuses the call in flight and interrupts the turn", async () => {
    const { statuses, episodes } = await harvestSteps(ok("make", "", { completion: null }), event("abort"));
    expect(statuses).toEqual(["excused"]);
    expect(episodes).toMatchObject([{ method: "transcript.interrupted" }]);
  });

  test("a command that the user ran is no call", async () => {
    const request = { toolCallId: "own", toolName: "bash", arguments: { command: "false" } };
    const { calls } = await harvestSteps(
      ok("make"),
      event("tool.user_requested", request),
      event("tool.execution_start", request),
    );
    expect(calls).toMatchObject([{ input: "make" }]);
  });
});

describe("Copilot CLI commands that go on running", () => {
  const SLOW = bash(
    "make: *** No rule to make target 'all'.\n<command with shellId: 7 is still running after 30 seconds.>",
  );
  const READ = answered("read_bash", { shellId: "7" }, "<command with id: 7 exited with exit code 2>");
  const STOP = answered("stop_bash", { shellId: "7" }, "<command with id: 7 stopped>");
  const exited = (exitCode) =>
    event("system.notification", { kind: { type: "shell_completed", shellId: "7", exitCode } });

  test("a later read gives the command its result, even in a later harvest", async () => {
    const { again, statuses } = await harvestSteps(SLOW);
    expect(statuses).toEqual(["unknown"]);
    const { calls } = await again({ "events.jsonl": toJsonl(eventsOf({ steps: [TASK, SLOW, exited(2), READ] })) });
    expect(calls).toMatchObject([
      { status: "failed", exitCode: 2, message: expect.stringContaining("No rule") },
      { status: "ok" },
    ]);
  });

  test("a notification is enough once the turn is over", async () => {
    expect((await harvestSteps(SLOW, exited(2), prompt("Next"))).calls).toMatchObject([
      { status: "failed", exitCode: 2 },
    ]);
  });

  test("to give up on one is a time-out, but to stop a server is not", async () => {
    expect((await harvestSteps(SLOW, { ...STOP, meanwhile: [exited(0)] })).signatures).toEqual(["timed-out:make"]);
    const server = bash("<command started in background with shellId: 7>");
    expect((await harvestSteps(server, STOP)).statuses).toEqual(["ok", "ok"]);
  });

  test("a shell's id means nothing after a resume", async () => {
    expect((await harvestSteps(SLOW, event("session.resume"), READ)).statuses).toEqual(["unknown", "ok"]);
  });
});

describe("Copilot CLI sessions", () => {
  test("neither a model call nor an injected message starts a turn", async () => {
    const skill = event("user.message", { content: "How to", source: "skill-pdf" });
    const nudge = event("user.message", { content: "Go on", isAutopilotContinuation: true });
    expect((await harvestSteps(ok("ls"), skill, ok("ls"), nudge, ok("ls"))).prompts).toEqual(["Do the task"]);
  });

  test("with no shutdown only the output is known, and a split response counts once", async () => {
    const chunk = (chunkIndex) => event("assistant.message", { chunkIndex, outputTokens: 50 });
    expect((await harvestSteps(ok("ls"), chunk(0), chunk(1))).tokens).toEqual({ input: 0, cached: 0, output: 150 });
  });

  test.each([
    ["start afresh", 2],
    ["carry on", 3],
  ])("totals that %s after a resume count each reply once", async (_how, replies) => {
    const { tokens } = await harvestSteps(
      ok("ls"),
      shutdown(1),
      event("session.resume"),
      ok("ls"),
      ok("ls"),
      shutdown(replies),
    );
    expect(tokens).toEqual({ input: 900, cached: 27_000, output: 300 });
  });

  test.each([{ data: { parentToolCallId: "task" } }, { envelope: { agentId: "helper" } }])(
    "a subagent marked by %j has a turn of its own",
    async (mark) => {
      const started = event("subagent.started", { toolCallId: "task" }, mark.envelope);
      const task = {
        ...tool("task", { prompt: "Look around" }),
        id: "task",
        meanwhile: [started, ok("find .", "", mark)],
      };
      const { episodes, calls } = await harvestSteps(task, ok("ls"));
      expect(episodes).toMatchObject([
        { prompt: "Do the task", subagent: null },
        { prompt: "Look around", subagent: "task", session: "s", project: "/work/app" },
      ]);
      expect(calls.filter(({ episode }) => episode === episodes[1].id)).toMatchObject([{ input: "find ." }]);
    },
  );

  test("later calls follow a change of directory, which the saved state keeps", () => {
    const steps = [ok("ls"), event("session.context_changed", { cwd: "/work/lib" }), ok("ls")];
    let saved = null;
    const events = eventsOf({ steps }).flatMap((record) => {
      const reader = copilotCli.transcripts.createReader(saved);
      const read = [...reader.read(record)];
      saved = structuredClone(reader.state);
      return read;
    });
    expect(events.filter(({ type }) => type === "call")).toMatchObject([
      { directory: "/work/app" },
      { directory: "/work/lib" },
    ]);
  });

  test("its variable moves its folder, and a note goes into a file that the project has", () => {
    const world = createWorld();
    const machine = { env: { COPILOT_HOME: "/other" }, userHome: world.home };
    const inProject = () => copilotCli.instructions.noteFile({ kind: "project", root: world.project }, machine);
    expect(copilotCli.folders.transcripts(machine)).toEqual(["/other/session-state"]);
    expect(copilotCli.instructions.noteFile({ kind: "machine" }, machine)).toBe("/other/copilot-instructions.md");
    expect(inProject()).toBe(join(world.project, "AGENTS.md"));
    const own = world.write(".github/copilot-instructions.md", "Be brief.");
    expect(inProject()).toBe(own);
  });
});

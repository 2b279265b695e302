import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { pi } from "../../../../src/clients/pi/index.js";
import { sessionOf, withEntryIds } from "../../../support/formats/pi-sessions.js";
import { harvested } from "../../../support/harvested.js";
import { fails, ok, PYTHON_MISTAKE, prompt, toJsonl, tool } from "../../../support/transcripts.js";
import { createWorld } from "../../../support/world.js";

const TASK = prompt("Do the task");
const harvestSteps = (...steps) => harvested({ "a.jsonl": toJsonl(sessionOf({ steps: [TASK, ...steps] })) });
const endedBy = (line) => tool("bash", { command: "make" }, `started\n\n${line}`);

describe("pi calls", () => {
  test("the exit code is the last line of an error, and never a line that a command printed", async () => {
    const { calls } = await harvestSteps(fails("./build", "", 3), ok("cat log", "x\n\nCommand exited with code 2"));
    expect(calls).toMatchObject([
      { status: "failed", exitCode: 3, message: "" },
      { status: "ok", exitCode: 0 },
    ]);
  });

  test.each([
    [tool("edit", { path: "a" }, "Could not find the exact text in a."), "edit-text-not-found"],
    [tool("edit", { path: "a" }, "Could not find edits[2] in a."), "edit-text-not-found"],
    [tool("edit", { path: "a" }, "Found 2 occurrences of the text in a."), "edit-text-not-unique"],
    [tool("edit", { path: "a" }, "No changes made to a."), "edit-changes-nothing"],
    [tool("read", { path: "a" }, "ENOENT: no such file or directory, access 'a'"), "tool-path-not-found"],
    [tool("read", { path: "a" }, "EISDIR: illegal operation on a directory, read"), "read-directory"],
    [tool("read", {}, 'Validation failed for tool "read":'), "bad-tool-input:read"],
    [tool("fetch", {}, "Tool fetch not found"), "tool-unavailable:fetch"],
    [endedBy("Command timed out after 5 seconds"), "timed-out:make"],
  ])("error %# has its cause", async (step, signature) => {
    expect((await harvestSteps(step)).signatures).toEqual([signature]);
  });

  test("an aborted command, a skipped call and the calls of a broken reply are excused", async () => {
    const { statuses, episodes } = await harvestSteps(
      endedBy("Command aborted"),
      tool("read", { path: "a" }, "Skipped due to queued user message."),
      ok("make", "", { stop: "error" }),
    );
    expect(statuses).toEqual(["excused", "excused", "excused"]);
    expect(episodes[0].method).not.toBe("transcript.interrupted");
  });

  test("an aborted reply interrupts its turn, and a turn that was never answered is none", async () => {
    const unanswered = { message: { role: "assistant", content: [], stopReason: "aborted" } };
    const { episodes, statuses } = await harvestSteps(ok("make", "", { stop: "aborted" }), prompt("Oops"), unanswered);
    expect(episodes).toMatchObject([{ method: "transcript.interrupted" }]);
    expect(statuses).toEqual(["excused"]);
  });

  test("a command that the user ran is no call, and a compaction is no turn", async () => {
    const { calls, prompts, report } = await harvestSteps(
      { message: { role: "bashExecution", command: "false", output: "", exitCode: 1 } },
      { entry: { type: "compaction", summary: "So far" } },
      ok("make"),
    );
    expect(calls).toMatchObject([{ input: "make" }]);
    expect(prompts).toEqual(["Do the task"]);
    expect(report.unknownRecords).toEqual([]);
  });

  test("calls that share a short id stay apart", async () => {
    const { statuses } = await harvestSteps(fails("./a", "", 2, { id: "call_0" }), ok("./b", "", { id: "call_0" }));
    expect(statuses).toEqual(["failed", "ok"]);
  });

  test("the calls that a script makes are calls too", async () => {
    const calls = [
      { name: "bash", arguments: { command: "./a" }, status: "error", error: "no\n\nCommand exited with code 4" },
      { name: "read", arguments: { path: "b" }, status: "ok" },
    ];
    expect((await harvestSteps({ ...tool("codemode", {}), result: { nestedCalls: { calls } } })).calls).toMatchObject([
      { status: "ok" },
      { input: "./a", status: "failed", exitCode: 4 },
      { input: "b", status: "ok" },
    ]);
  });
});

describe("pi sessions", () => {
  const steps = [TASK, ...PYTHON_MISTAKE];

  test.each([
    [1, "branchedFrom"],
    [2, "branchedFrom"],
    [3, "parentSession"],
  ])("in version %i, a fork's copy counts once", async (version, link) => {
    const parent = sessionOf({ session: "parent", steps, version });
    const [header, ...own] = sessionOf({
      session: "fork",
      start: "2026-03-02T10:00:00Z",
      steps: [TASK, ok("ls")],
      version,
    });
    const fork = [{ ...header, [link]: "/a.jsonl" }, ...parent.slice(1), ...own];
    const { episodes, calls, tokens } = await harvested({ "a.jsonl": toJsonl(parent), "b.jsonl": toJsonl(fork) });
    expect(episodes).toMatchObject([{ session: "parent", project: "/work/app" }, { session: "fork" }]);
    expect(calls).toHaveLength(3);
    expect(tokens).toEqual({ input: 900, cached: 27_000, output: 300 });
  });

  test("a file that pi has migrated adds nothing", async () => {
    const records = sessionOf({ steps, version: 1 });
    const { again, calls, episodes } = await harvested({ "a.jsonl": toJsonl(records) });
    const after = await again({ "a.jsonl": toJsonl(withEntryIds(records)) });
    expect(after).toMatchObject({ calls, episodes, report: { filesRead: 1 } });
  });

  test("its variables move its folders, and may start with a tilde", () => {
    const env = { PI_CODING_AGENT_DIR: "~/agent", PI_CODING_AGENT_SESSION_DIR: "/logs" };
    expect(pi.folders.transcripts({ env, userHome: "/u" })).toEqual(["/u/agent/sessions", "/logs"]);
    expect(pi.instructions.noteFile({ kind: "machine" }, { env, userHome: "/u" })).toBe("/u/agent/AGENTS.md");
  });

  test("a note goes into the one file that pi loads", () => {
    const world = createWorld();
    const claude = world.write("CLAUDE.md", "Be brief.");
    expect(pi.instructions.noteFile({ kind: "project", root: world.project }, { env: {}, userHome: world.home })).toBe(
      claude,
    );
    expect(pi.instructions.hiddenByCreating(join(world.project, "AGENTS.md"))).toBe(claude);
    expect(pi.instructions.hiddenByCreating(join(world.project, "NOTES.md"))).toBeNull();
  });
});

import { describe, expect, test } from "vitest";
import { geminiCli } from "../../../../src/clients/gemini-cli/index.js";
import { documentOf, logOf } from "../../../support/formats/gemini-cli-sessions.js";
import { harvested } from "../../../support/harvested.js";
import { fails, ok, PYTHON_MISTAKE, prompt, toJsonl, tool } from "../../../support/transcripts.js";

const TASK = prompt("Do the task");
const log = (options) => toJsonl(logOf(documentOf(options)));
const harvestSteps = (...steps) => harvested({ "a.jsonl": log({ steps: [TASK, ...steps] }) });
const reported = (report) => ({ command: "make", report });
const refused = (error, status = "error") => ({ ...tool("run_shell_command", { command: "make" }, error), status });
const info = (content) => ({ message: { type: "info", content } });
const user = (content, more = {}) => ({ message: { type: "user", content, ...more } });
const early = (code, signal) =>
  `Command: make\nDirectory: (root)\nOutput: no\nError: (none)\nExit Code: ${code}\nSignal: ${signal}\nBackground PIDs: (none)\nProcess Group PGID: 7`;

describe("Gemini CLI calls", () => {
  test.each([
    ["Output: no\nExit Code: 3\nProcess Group PGID: 7", { status: "failed", exitCode: 3, message: "no" }],
    ["Output: Exit Code: 3\nExit Code: 4\nfine\nProcess Group PGID: 7", { status: "ok", exitCode: 0 }],
    ["Output: (empty)\nSignal: 9", { status: "failed", exitCode: null, message: "" }],
    [early(2, 0), { status: "failed", exitCode: 2, message: "no" }],
    [early(0, "(none)"), { status: "ok", exitCode: 0 }],
    [early("(none)", "SIGKILL"), { status: "failed", exitCode: null }],
    ["Output too large. Showing first 1 and last 4 characters.\nOutput: no\nExit Code: 5", { exitCode: 5 }],
    ["Output: no\nExit Code: 6\n\n<hook_context>hint</hook_context>", { exitCode: 6 }],
    [
      "<untrusted_context>\nOutput: no\nExit Code: 7\n</untrusted_context>\n\n<hook_context>hint</hook_context>",
      { exitCode: 7, message: "no" },
    ],
    ["Command moved to background (PID: 7).", { status: "ok", exitCode: null }],
    ["Command was cancelled by user before it could complete.", { status: "excused" }],
  ])("a successful call that reports %j", async (report, call) => {
    expect((await harvestSteps(reported(report))).calls).toMatchObject([call]);
  });

  test.each([
    [reported("Command was automatically cancelled because it exceeded the timeout of 5.0 minutes"), "timed-out:make"],
    [reported("Command injection detected: command substitution syntax"), "blocked-substitution"],
    [refused("Tool execution blocked: use just"), "blocked-by-hook:make"],
    [tool("replace", {}, "Failed to edit, 0 occurrences found for old_string"), "edit-text-not-found"],
    [tool("replace", {}, "Could not find an exact match for 'old_string' in 'a'."), "edit-text-not-found"],
    [tool("replace", {}, "Failed to edit, Expected 1 occurrence but found 2"), "edit-text-not-unique"],
    [tool("read_file", {}, "File not found: /a"), "tool-path-not-found"],
    [tool("read_file", {}, "Path not in workspace: /a"), "path-outside-workspace"],
    [tool("read_file", {}, "params must have required property 'file_path'"), "bad-tool-input:read_file"],
    [tool("bash", {}, 'Tool "bash" not found.'), "tool-unavailable:bash"],
  ])("error %# has its cause", async (step, signature) => {
    expect((await harvestSteps(step)).signatures).toEqual([signature]);
  });

  test("a refusal and a policy's denial are excused, and interrupt nothing", async () => {
    const { statuses, episodes } = await harvestSteps(
      refused("[Operation Cancelled] Reason: User denied execution.", "cancelled"),
      refused("Tool execution denied by policy."),
    );
    expect(statuses).toEqual(["excused", "excused"]);
    expect(episodes[0].method).not.toBe("transcript.interrupted");
  });

  test.each([
    ["after a reply", [ok("make"), info("Request cancelled.")]],
    ["before its call", [info("Request cancelled."), refused("[Operation Cancelled] Reason: stop", "cancelled")]],
  ])("an interrupt noted %s ends the turn", async (_when, steps) => {
    expect(await harvestSteps(...steps)).toMatchObject({
      episodes: [{ method: "transcript.interrupted" }],
      clusters: [],
    });
  });
});

describe("Gemini CLI sessions", () => {
  const steps = [TASK, ...PYTHON_MISTAKE];

  test("a prompt is what the user typed, and what the client sends in their name is none", async () => {
    const { prompts } = await harvested({
      "a.jsonl": log({
        steps: [
          user([{ text: "<hook_context>a</hook_context>\n\nFirst" }, { text: "<hook_context>b</hook_context>" }]),
          user([{ text: "<session_context>today</session_context>" }]),
          user("System: Please continue."),
          user("<state_snapshot>so far</state_snapshot>"),
          { message: { type: "warning", content: "Careful" } },
          ok("ls"),
          user([{ text: "See @a" }, { text: "\n--- Content from referenced files ---" }, { text: "body" }]),
          ok("ls"),
          user("The long form", { displayContent: "/short" }),
          ok("ls"),
        ],
      }),
    });
    expect(prompts).toEqual(["First", "See @a", "/short"]);
  });

  test("revising the history loses nothing and repeats nothing", async () => {
    const document = documentOf({ steps });
    const [task, failure] = document.messages;
    const revisions = [
      { $patch: { removeIds: [task.id], updates: [{ id: failure.id, toolCalls: [{ id: "call_1", result: [] }] }] } },
      { $set: { messages: document.messages } },
      { $rewindTo: failure.id },
    ];
    const { calls, episodes, again } = await harvested({ "a.jsonl": toJsonl(logOf(document)) });
    const after = await again({ "a.jsonl": toJsonl([...logOf(document), ...revisions]) });
    expect(after).toMatchObject({ calls, episodes, report: { filesRead: 1, unknownRecords: [] } });
  });

  test("a document and the log that resuming makes of it count once", async () => {
    const { calls, tokens } = await harvested({ "a.json": documentOf({ steps }), "a.jsonl": log({ steps }) });
    expect(calls).toHaveLength(2);
    expect(tokens).toEqual({ input: 600, cached: 18_000, output: 200 });
  });

  const importOf = (source) => {
    const own = [info(`Imported session from ${source}`), prompt("More"), fails("./b", "no")];
    const { messages, ...header } = documentOf({ session: "import", start: "2026-03-02T10:00:00Z", steps: own });
    return toJsonl([header, messages[0], ...documentOf({ steps }).messages, ...messages.slice(1)]);
  };

  test.each(["1.jsonl", "3.jsonl"])("an import named %s leaves copied turns to their own session", async (name) => {
    const { episodes, calls } = await harvested({
      [name]: importOf("/chats/session-1.jsonl"),
      "2.jsonl": log({ steps }),
    });
    expect(episodes.map(({ session }) => session)).toEqual(["s", "import"]);
    expect(calls).toHaveLength(3);
  });

  test("an import from elsewhere is one session", async () => {
    expect((await harvested({ "a.jsonl": importOf("/downloads/shared.json") })).sessions).toEqual(["import"]);
  });

  test("a log with no header is read from its first prompt", async () => {
    const { prompts, statuses } = await harvested({ "a.jsonl": toJsonl(logOf(documentOf({ steps })).slice(1)) });
    expect({ prompts, statuses }).toEqual({ prompts: ["Do the task"], statuses: ["failed", "ok"] });
  });

  test("a folder's name is never taken for the project", async () => {
    expect((await harvested({ "tmp/app/chats/a.jsonl": log({ steps }) })).episodes).toMatchObject([{ project: null }]);
  });

  test("a subagent belongs to the session that it is filed under", async () => {
    const { episodes } = await harvested({
      "app/.project_root": "/work/app\n",
      "app/chats/parent/child.jsonl": log({ session: "child", header: { kind: "subagent" }, steps }),
    });
    expect(episodes).toMatchObject([{ session: "parent", subagent: "child", project: "/work/app" }]);
  });

  test("a command starts in the folder that it asks for", () => {
    const inWeb = { ...ok("ls"), input: { command: "ls", dir_path: "web" } };
    const reader = geminiCli.transcripts.createReader(null, {
      path: "/app/chats/a.json",
      readBeside: () => "/work/app",
    });
    const events = [...reader.read(documentOf({ steps: [inWeb] }))];
    expect(events.find(({ type }) => type === "call").directory).toBe("/work/app/web");
  });

  test("its variable replaces the home folder", () => {
    const machine = { env: { GEMINI_CLI_HOME: "/other" }, userHome: "/u" };
    expect(geminiCli.folders.transcripts(machine)).toEqual(["/other/.gemini/tmp"]);
    expect(geminiCli.instructions.noteFile({ kind: "machine" }, machine)).toBe("/other/.gemini/GEMINI.md");
    expect(geminiCli.instructions.noteFile({ kind: "project", root: "/app" }, machine)).toBe("/app/GEMINI.md");
  });
});

describe("what an AfterAgent hook tells Gemini CLI", () => {
  const FEEDBACK = "Run the tests first";
  const DONE = { message: { type: "gemini", content: "Done.", model: "sample" } };
  const warning = { message: { type: "warning", content: `Agent execution blocked: ${FEEDBACK}` } };

  test.each([
    ["announced", [DONE, warning, user(FEEDBACK)]],
    ["shown as the prompt", [DONE, user(FEEDBACK, { displayContent: [{ text: TASK.prompt }] })]],
  ])("starts no episode when it is %s", async (_how, steps) => {
    expect((await harvestSteps(...steps, ok("ls"))).prompts).toEqual([TASK.prompt]);
  });

  test("is not confused with the prompt after one that a hook blocked, or a command typed twice", async () => {
    const review = (diff) => user(`Review ${diff}`, { displayContent: "/review" });
    const { prompts } = await harvestSteps(DONE, warning, review("a"), DONE, review("b"), DONE);
    expect(prompts).toEqual([TASK.prompt, "/review", "/review"]);
  });

  const HEADLESS = "Command can start background processes using `&`.";
  const RESUMED = [{ $set: { sessionId: "s" } }];

  test.each([
    ["at once", { gap: 300 }, 1],
    ["in a run without a terminal", { gap: 20_000, description: HEADLESS }, 1],
    ["later", { gap: 20_000 }, 2],
    ["on resuming", { gap: 300, description: HEADLESS, between: RESUMED }, 2],
    ["from the queue of typed prompts", { gap: 300, typed: [{ sessionId: "s", message: FEEDBACK }] }, 2],
  ])("a bare message that comes %s", async (_when, { gap, description, between = [], typed = [] }, episodes) => {
    const records = logOf(documentOf({ steps: [TASK, ok("ls"), DONE] }));
    records.find(({ toolCalls }) => toolCalls).toolCalls[0].description = description;
    const timestamp = new Date(Date.parse(records.at(-2).timestamp) + gap).toISOString();
    const more = [user(FEEDBACK), DONE].map(({ message }, index) => ({ ...message, id: `m${index}`, timestamp }));
    const { prompts } = await harvested({
      "chats/a.jsonl": toJsonl([...records, ...between, ...more]),
      "logs.json": typed,
    });
    expect(prompts).toHaveLength(episodes);
  });
});

import { describe, expect, test } from "vitest";
import { splitScreen } from "../../../../src/clients/atif/steps.js";
import { decodeResult, describeCall } from "../../../../src/clients/atif/tool.js";
import { agent, observed, toolCall, trajectory, user } from "../../../support/formats/atif.js";
import { harvested } from "../../../support/harvested.js";

const run = (steps, more?) => trajectory([user("Fix it"), ...steps], more);
const harvest = (steps, more?) => harvested({ "trajectory.json": run(steps, more) });
const bash = (command, id?) => toolCall("bash", { command }, id);
const ran = (command, content = "", extra?) => agent({ tool_calls: [bash(command)], ...observed({ content, extra }) });
const copied = (step) => ({ ...step, is_copied_context: true });
const screen = (...lines) => ({ content: ["New Terminal Output:", ...lines].join("\n") });
const keys = (keystrokes, id) => toolCall("bash_command", { keystrokes }, id);

describe("Harbor ATIF", () => {
  test.each(["system", "user", "agent"])(
    "a result in a later %s step is joined by the id in `extra`",
    async (source) => {
      const later = (content, extra) => ({ source, message: "", ...observed({ content }), extra });
      const { calls, prompts } = await harvest([
        agent({ tool_calls: [bash("make", "a"), toolCall("read", { path: "x" }, "b"), bash("ls", "c")] }),
        later("x", { tool_call_id: "c", isError: false, exec_exit_code: 0 }),
        later("no", { tool_call_id: "b", isError: true }),
        later("no", { tool_call_id: "a", isError: false, exec_exit_code: 2 }),
      ]);
      expect(calls).toMatchObject([{ status: "failed", exitCode: 2 }, { status: "failed" }, { status: "ok" }]);
      expect(prompts).toEqual(["Fix it"]);
    },
  );

  test("results with no id go in order to the latest reply's calls", async () => {
    const results = observed({ content: "Exit code 2\nno" }, { content: "a" });
    const steps = [
      agent({ tool_calls: [bash("lost", "z")] }),
      agent({ tool_calls: [bash("make", "a"), bash("ls", "b")], ...results }),
    ];
    expect((await harvest(steps)).statuses).toEqual(["unknown", "failed", "ok"]);
  });

  test.each([
    ["Claude Code", "Exit code 2\nno"],
    ["Codex", "Wall time: 1 seconds\nProcess exited with code 2\nOutput:\nno"],
    ["Gemini CLI", "no\nExit Code: 2\nProcess Group PGID: 7"],
    ["pi", "no\nCommand exited with code 2"],
    ["mini-swe-agent", "<returncode>2</returncode>\n<output>\nno</output>"],
    ["OpenHands", "no\n[The command completed with exit code 2.]\n[Current working directory: /app]"],
    ["a tool that returns JSON", '{"stdout": "", "stderr": "no", "exit_code": 2}'],
  ])("takes the exit code and the bare output from the text of %s, but not from a file", (_producer, text) => {
    const nothing = { exitCode: null, flagged: false };
    expect(decodeResult(text, "shell", nothing)).toMatchObject({ exitCode: 2, output: "no" });
    expect(decodeResult(text, "read", nothing)).toMatchObject({ exitCode: null, output: text });
  });

  test("each producer's tool errors and refusals are known", async () => {
    const edit = (name, result) => agent({ tool_calls: [toolCall(name, { path: "a.py" })], ...observed(result) });
    const fromClaude = (content) => ({
      content: `${content}\n\n[error] tool reported failure`,
      extra: { tool_result_is_error: true, tool_result_metadata: { raw_tool_result: { content } } },
    });
    const { statuses, clusters } = await harvest([
      edit("Edit", fromClaude("<tool_use_error>String to replace not found in file.</tool_use_error>")),
      edit("str_replace_editor", { content: "ERROR:\nNo replacement was performed, old_str `x` did not appear" }),
      edit("apply_patch", { content: "apply_patch verification failed: Failed to find expected lines" }),
      edit("Edit", fromClaude("The user doesn't want to proceed with this tool use.")),
      ran("make", "cc\n[The command has no new output after 30 seconds. You may wait longer.]"),
    ]);
    expect(statuses).toEqual(["failed", "failed", "failed", "excused", "failed"]);
    expect(clusters).toMatchObject([{ signature: "edit-text-not-found", calls: 3 }, { class: "timeout" }]);
  });

  test.each([
    ["str_replace_editor", { command: "view", path: "a" }, { kind: "read", input: "a" }],
    ["exec_command", '{"cmd": "ls", "workdir": "web"}', { kind: "shell", input: "ls", directory: "/app/web" }],
    ["shell", { command: ["bash", "-lc", "ls"] }, { kind: "shell", input: "ls" }],
    ["apply_patch", { input: "*** Begin Patch\n*** Update File: a" }, { kind: "edit", input: "a" }],
    ["bash_command", { keystrokes: "C-c" }, { kind: "other", input: null }],
    ["execute_bash", { command: "yes", is_input: "true" }, { kind: "other", input: null }],
    ["deploy", { command: "now" }, { kind: "other", input: null }],
  ])("describes a call to %s with %j", (tool, args, request) => {
    expect(describeCall(tool, args, "/app")).toMatchObject(request);
  });

  test.each([
    [
      "Terminus's JSON",
      'Here: {"commands": [{"keystrokes": "tox\\n"}]}',
      screen("me@box:/app# tox", "bash: tox: command not found"),
    ],
    ["Terminus's XML", '<keystrokes duration="1">tox\n</keystrokes>', screen("bash: tox: command not found")],
    [
      "OpenHands's tags",
      "<function=execute_bash>\n<parameter=command>tox</parameter>",
      { content: "bash: tox: command not found" },
    ],
    ["a fenced block", "```bash\ntox\n```", { content: "bash: tox: command not found" }],
  ])("an observation with no tool calls answers %s, which alone is no call", async (_what, message, result) => {
    const { calls } = await harvest([agent({ message, ...observed(result) }), agent({ message })]);
    expect(calls).toMatchObject([{ input: "tox", class: "command_not_found" }]);
  });

  test("one screen is shared out among a batch of commands", async () => {
    const shown = screen("me@box:/app# tox", "bash: tox: command not found", "me@box:/app# ls", "a", "me@box:/app#");
    const batch = [keys("tox\n", "a"), keys("ls\n", "b"), keys("pwd\n", "c"), toolCall("mark_task_complete", {}, "d")];
    expect((await harvest([agent({ tool_calls: batch, ...observed(shown) })])).statuses).toEqual([
      "failed",
      "ok",
      "unknown",
      "ok",
    ]);
    expect(splitScreen(screen("end", "(env) me@box:~$ ls", "a").content, ["id", "make", "ls"])).toEqual([
      null,
      "end\n",
      "a",
    ]);
  });

  test("Terminus's parsing errors and timeouts are failures", async () => {
    const timeout = "Previous command:\nmake\n\n\nThe previous command timed out after 60 seconds";
    const { signatures } = await harvest([
      agent({ message: "{", ...observed({ content: "Previous response had parsing errors:\nERROR: no JSON" }) }),
      agent({ tool_calls: [keys("ls\n", "a"), keys("make\n", "b")], ...observed({ content: timeout }) }),
    ]);
    expect(signatures).toEqual(["malformed-reply", "timed-out:make"]);
  });

  test("a continuation and its summariser stay in the session, and copied steps count once", async () => {
    const task = user(
      "You are an AI assistant tasked with tests.\nTask Description:\nFix it\n\nCurrent terminal state:\n$",
    );
    const history = [copied(task), copied(ran("ls"))];
    const handoff = user("Here are the answers the other agent provided.\n\nNone.");
    const { calls, sessions, episodes, tokens } = await harvested({
      "trajectory.json": trajectory([task, ran("ls")], { continued_trajectory_ref: "trajectory.cont-1.json" }),
      "trajectory.cont-1.json": trajectory([...history, handoff, ran("pwd")], { session_id: "s-cont-1" }),
      "summary.json": trajectory([...history, user("Summarise"), agent()], {
        session_id: "s-cont-1-summarization-2-summary",
      }),
    });
    expect(calls.map(({ input }) => input).sort()).toEqual(["ls", "pwd"]);
    expect(sessions).toEqual(["s"]);
    expect(episodes.filter(({ subagent }) => !subagent).map(({ prompt }) => prompt)).toEqual(["Fix it", "Fix it"]);
    expect(tokens.output).toBe(300);
  });

  test("subagents belong to the parent's session: embedded, in a file, or among its steps", async () => {
    const child = (trajectory_id, more?) => run([ran("ls")], { trajectory_id, session_id: "own", ...more });
    const extra = { is_sidechain: true, agent_id: "inline" };
    const steps = [
      agent(observed({ subagent_trajectory_ref: [{ trajectory_path: "helper.json" }] })),
      ...[user("Look", { extra }), { ...ran("ls"), extra }, ran("pwd")],
    ];
    const { sessions, episodes, calls } = await harvested({
      "trajectory.json": run(steps, {
        subagent_trajectories: [child("outer", { subagent_trajectories: [child("inner")] })],
      }),
      "helper.json": child("filed"),
    });
    expect(sessions).toEqual(["s"]);
    expect(episodes.map(({ subagent }) => subagent).sort()).toEqual(["filed", "inline", "inner", null, "outer"]);
    expect(calls).toHaveLength(5);
    expect(calls.find(({ input }) => input === "pwd").episode).toBe(episodes.find(({ subagent }) => !subagent).id);
  });

  test("with no timestamps, short ids stay apart across steps and runs, and hold as the file grows", async () => {
    const first = await harvested({
      "a.json": run([ran("ls"), ran("ls")]),
      "b.json": run([{ ...ran("pwd"), message: "Other" }]),
    });
    expect(first.calls.map(({ id }) => id)).toEqual(["call_0", "call_0", "call_0"]);
    expect((await first.again({ "a.json": run([ran("ls"), ran("ls"), ran("id")]) })).calls).toHaveLength(4);
  });

  test("runs with no session id are told apart by what they did", async () => {
    const nameless = (command, session_id) => run([ran(command)], { session_id });
    const files = {
      "a.json": nameless("ls", "unknown"),
      "b.json": nameless("pwd", "unknown"),
      "c.json": nameless("id", null),
    };
    expect((await harvested(files)).sessions).toHaveLength(3);
  });

  test("the totals count only where no step has figures", async () => {
    const totals = { final_metrics: { total_completion_tokens: 7 } };
    expect((await harvest([agent({ metrics: undefined })], totals)).tokens.output).toBe(7);
    expect((await harvest([agent()], totals)).tokens.output).toBe(100);
  });

  test("a trial's results are side files, and a new source is counted", async () => {
    const files = {
      "t/result.json": {},
      "t/config.json": {},
      "t/verifier/reward.json": {},
      "t/a.json": run([{ source: "judge" }]),
    };
    expect((await harvested(files)).report).toMatchObject({ unrecognised: [], unknownRecords: [{ type: "judge" }] });
  });
});

import { describe, expect, test } from "vitest";
import { decodeObservation } from "../../../../src/clients/mini-swe-agent/messages.js";
import {
  fenced,
  tagged,
  textReply,
  toolReply,
  toolResult,
  trajectory,
  user,
} from "../../../support/formats/mini-swe-agent.js";
import { harvested } from "../../../support/harvested.js";

const SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT && git add -A && git diff --cached";
const run = (messages, info?) => trajectory([user("Fix it"), ...messages], info);
const harvest = (messages, info?) => harvested({ "a.traj.json": run(messages, info) });
const asks = (command, id?) => textReply(fenced(command), id);
const notRun = (index) => toolResult(index, -1, "", "action was not executed");

describe("mini-swe-agent version 1", () => {
  test("the prompt is the task without its template, and later user messages are output", async () => {
    const agent = { instance_template: "<task>\n{{task}}\n</task>\nYou are on {{system}}.\n" };
    const messages = [user("<task>\nFix it\n</task>\nYou are on Linux."), asks("ls"), user(tagged(0, "a"))];
    expect((await harvested({ "a.json": trajectory(messages, { agent }) })).prompts).toEqual(["Fix it"]);
  });

  test("a reply with no block or with several is one failed call, and ran nothing", async () => {
    const complaint = user("Please always provide EXACTLY ONE action in triple backticks.");
    const replies = [textReply("Thinking."), textReply(fenced("a") + fenced("b"))];
    const { calls, clusters } = await harvest(replies.flatMap((reply) => [reply, complaint]));
    expect(calls.map(({ input }) => input)).toEqual([null, null]);
    expect(clusters).toMatchObject([{ signature: "malformed-reply", calls: 2 }]);
  });

  test("a run's own tag is used in place of the fence", async () => {
    const agent = { action_regex: "<bash_code>(.*?)</bash_code>" };
    const { calls } = await harvest([textReply("<bash_code>ls</bash_code>"), user(tagged(0, ""))], { agent });
    expect(calls).toMatchObject([{ input: "ls", status: "ok" }]);
  });

  test("a timeout fails with no exit code, and costs the whole limit", async () => {
    const text = "The last command <command>make</command> timed out and has been killed.\n <output>\ncc\n</output>";
    const { calls, clusters } = await harvest([asks("make"), user(text)]);
    expect(calls).toMatchObject([{ class: "timeout", exitCode: null }]);
    expect(clusters[0].detour.seconds).toBe(60);
  });

  test.each([
    [
      "long output",
      "<returncode>2</returncode>\n<warning>\nToo long.\n</warning><output_head>\nfirst\n</output_head>\n" +
        "<elided_chars>\n9 characters elided\n</elided_chars>\n<output_tail>\nlast\n</output_tail>",
      "first\n[…]\nlast\n",
    ],
    ["long output as JSON", '{"returncode": 2, "output_head": "first", "output_tail": "last"}', "first\n[…]\nlast"],
    ["output that quotes the tags", tagged(2, tagged(0, "x")), tagged(0, "x")],
    ["the bare default template", "Observation: {'output': 'a\\nb', 'returncode': 2}", "a\nb"],
  ])("gives the exit code and the bare text of %s", (_what, text, output) => {
    expect(decodeObservation(text)).toMatchObject({ exitCode: 2, output });
  });

  test("the submitted patch is neither a prompt nor a failure, and submitting is no outcome", async () => {
    const patch = user("diff --git a/log b/log\n--- FAIL: TestSum (0.00s)\nfatal: not a git repository");
    const { statuses, episodes } = await harvest([asks(SUBMIT), patch], { exit_status: "Submitted" });
    expect(statuses).toEqual(["ok"]);
    expect(episodes).toMatchObject([{ label: "unknown" }]);
  });

  test("a rejection and an interrupt are excused, and the user's own command is no call", async () => {
    const { statuses, prompts } = await harvest([
      ...[asks("rm -r src"), user("Command not executed. The user rejected your command")],
      ...[{ role: "assistant", content: "\n```bash\nfalse\n```" }, user(tagged(1, ""))],
      ...[asks("sleep 99"), user("Interrupted by user: Try the docs")],
      ...[asks("ls docs"), user(tagged(0, ""))],
    ]);
    expect(statuses).toEqual(["excused", "excused", "ok"]);
    expect(prompts.sort()).toEqual(["Fix it", "Try the docs"]);
  });

  test("two runs of one task are two sessions, even with no ids or times", async () => {
    const bare = (command) => [{ role: "assistant", content: fenced(command) }, user(tagged(0, ""))];
    const { sessions } = await harvested({
      "a.json": run([asks("ls", "first")]),
      "b.json": run([asks("ls", "second")]),
      "c.json": run([...bare("ls"), ...bare("pwd")]),
      "d.json": run([...bare("ls"), ...bare("id")]),
    });
    expect(sessions).toHaveLength(4);
  });

  test("reports and predictions are side files, and a new role is counted", async () => {
    const files = { "logs/a/report.json": { resolved: true }, "preds.json": {}, "a.json": run([{ role: "critic" }]) };
    expect((await harvested(files)).report).toMatchObject({ unrecognised: [], unknownRecords: [{ type: "critic" }] });
  });
});

describe("mini-swe-agent version 2", () => {
  test("results are joined to parallel calls by id", async () => {
    const { calls } = await harvest([toolReply(["make", "ls"]), toolResult(1, 0, "a"), toolResult(0, 2, "no")]);
    expect(calls).toMatchObject([
      { id: "call_0", exitCode: 2 },
      { id: "call_1", exitCode: 0 },
    ]);
  });

  test("a format error stands for the reply that was dropped, with its tokens", async () => {
    const extra = { interrupt_type: "FormatError", response: { id: "r", usage: { completion_tokens: 7 } } };
    const cutOff = user("Your previous response reached the output token limit", extra);
    const { signatures, tokens } = await harvest([user("Tool call error:\nNo tool calls found", extra), cutOff]);
    expect(signatures).toEqual(["malformed-reply", "reply-cut-off"]);
    expect(tokens.output).toBe(14);
  });

  test("the -1 of a timeout is no exit code", async () => {
    const exception = "An error occurred while executing the command: Command 'make' timed out after 30 seconds";
    const { calls } = await harvest([toolReply(["make"]), toolResult(0, -1, "cc", exception)]);
    expect(calls).toMatchObject([{ class: "timeout", exitCode: null }]);
  });

  test("the message after a placeholder says why the command did not finish", async () => {
    const { statuses } = await harvest([
      ...[toolReply(["rm -r src"]), notRun(0), user("Commands not executed. Switching to human mode")],
      ...[toolReply([SUBMIT, "ls"]), notRun(0), notRun(1)],
      { role: "exit", content: "", extra: { exit_status: "Submitted" } },
    ]);
    expect(statuses).toEqual(["excused", "ok", "excused"]);
  });

  test("a trajectory that is rewritten as it grows keeps its ids", async () => {
    const before = await harvest([toolReply(["make"])]);
    const after = await before.again({ "a.traj.json": run([toolReply(["make"]), toolResult(0, 0, "")]) });
    expect(before.statuses).toEqual(["unknown"]);
    expect(after.calls).toEqual([{ ...before.calls[0], status: "ok", exitCode: 0 }]);
  });
});

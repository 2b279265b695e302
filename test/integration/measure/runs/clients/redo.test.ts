import { describe, expect, test } from "vitest";
import { obstacleToRestoring } from "../../../../../src/measure/runs/calls.js";
import { runAgent } from "../../../../support/agent-runs.js";
import { toJsonl } from "../../../../support/transcripts.js";

const ODD = `it's "$HOME" \`x\` \\n $& %s é`;
const REQUESTS = [
  ["TodoWrite", { todos: [] }],
  ["Write", { file_path: "/workspace/new folder/a.txt", content: `one\n${ODD}\none\n` }],
  ["Edit", { file_path: "/workspace/new folder/a.txt", old_string: "absent", new_string: "" }, { fails: true }],
  ["Edit", { file_path: "/workspace/new folder/a.txt", old_string: "one", new_string: "-$&", replace_all: true }],
  ["Bash", { command: "cp a.txt b.txt" }, { cwd: "/workspace/new folder" }],
];

function transcriptOf(requests) {
  return requests.flatMap(([name, input, { fails = false, cwd = "/workspace" } = {}], n) => {
    const record = (type, content) => ({
      ...{ type, cwd, sessionId: "s", uuid: `${type}-${n}`, timestamp: `2026-01-01T00:00:0${n}.000Z` },
      message: { id: `msg_0123456789abcdef${n}`, role: type, model: "m", content: [content] },
    });
    const id = `toolu_0123456789abcdef${n}`;
    return [
      record("assistant", { type: "tool_use", id, name, input }),
      record("user", { type: "tool_result", tool_use_id: id, is_error: fails, content: fails ? "Not found" : "" }),
    ];
  });
}

describe.runIf(process.platform === "linux")("a client's steps", () => {
  const task = { check: { command: "cat 'new folder/b.txt'", files: [] } };
  const goOn = (after) => runAgent({ agent: { driver: "fake" }, task, after });

  test("are taken again with their edits and in their folders, or not at all", async () => {
    const secret = ["Write", { file_path: "/workspace/key", content: `ghp_${"a1B2c3".repeat(6)}` }];
    const { calls } = await runAgent({
      agent: { driver: "command", command: "mkdir -p ~/.claude/projects/p; cp s.jsonl ~/.claude/projects/p" },
      files: [{ path: "s.jsonl", text: toJsonl(transcriptOf([...REQUESTS, secret])) }],
      task,
    });
    expect(JSON.stringify(calls)).not.toContain("a1B2c3");
    expect(obstacleToRestoring(calls)).toBe("a call of Write");

    expect((await goOn(calls.slice(0, -1))).check.output.trim()).toBe(`-$&\n${ODD}\n-$&`);
    expect(await goOn([calls[3]])).toMatchObject({ status: "crashed", cause: "not_restored" });
  });
});

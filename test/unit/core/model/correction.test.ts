import { expect, test } from "vitest";
import { instructionFor } from "../../../../src/core/model/correction.js";

test.each([
  ["rtk bun", { kind: "prefix", from: ["rtk"], to: [] }, "Use `bun`, not `rtk bun`"],
  ["timeout", { kind: "unwrap", wrapper: "timeout" }, "Do not use `timeout` to run a command"],
  ["grep", { kind: "flags", drop: ["-P"], add: ["-E"] }, "Run `grep` with `-E`, not `-P`"],
  ["jest", { kind: "flags", drop: ["--watch"], add: [] }, "Run `jest` without `--watch`"],
  ["git push", { kind: "flags", drop: [], add: ["-u"] }, "Run `git push` with `-u`"],
  ["pytest", { kind: "variables", assignments: ["PYTHONPATH=src"] }, "Set `PYTHONPATH=src` when you run `pytest`"],
  ["pytest", { kind: "source", script: "env.sh" }, "Run `source env.sh` before `pytest`, in the same command"],
  ["make", { kind: "directory", from: ".", to: "web" }, "Run `make` from `web/`, not from the project's root"],
  ["find", { kind: "quote" }, "Quote the file patterns that you give to `find`"],
])("the instruction for `%s` and %j", (command, change, instruction) => {
  expect(instructionFor({ command: command.split(" "), change })).toBe(instruction);
});

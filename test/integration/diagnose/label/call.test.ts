import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { label } from "../../../support/label.js";
import { createWorld } from "../../../support/world.js";

test("a red run of Node's spec reporter fails behind a pipe, however little of it is left", () => {
  const world = createWorld();
  const run = (body) => {
    world.write("a.test.cjs", `const assert = require("assert"); require("node:test")("adds", () => { ${body} });`);
    const args = ["--test", "--test-reporter=spec", "a.test.cjs"];
    return spawnSync(process.execPath, args, { cwd: world.project, env: world.env, encoding: "utf8" }).stdout;
  };
  const classOf = (output, lines) =>
    label(`npm test | tail -${lines}`, output.trimEnd().split("\n").slice(-lines).join("\n"), 0).failure?.diagnosis
      .class;
  const [unequal, thrown, green] = ["assert.strictEqual(2, 3)", "null.x", "console.error(new Error('logged'))"].map(
    run,
  );
  for (const lines of [3, 5, 10, 20, 40]) {
    expect([unequal, thrown].map((output) => classOf(output, lines))).toEqual(["test_failure", "test_failure"]);
    expect(classOf(green, lines)).toBeUndefined();
    expect(label(`npm test | head -${lines}`, green.split("\n", lines).join("\n"), 0).status).toBe("ok");
  }
});

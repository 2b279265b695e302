import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { WRITER_NAMES } from "../../../src/fix/writers/writer.js";
import { DRIVER_NAMES } from "../../../src/measure/runs/driver.js";
import { LESSON_WRITERS } from "../../../src/workflows/learn/options.js";
import { createWorld, ROOT } from "../../support/world.js";

/** An object with exactly these keys compiles only if the type is exactly their union. */
const exactly = (type, names) => `{
  const each: Record<NonNullable<${type}>, 1> = { ${names.map((name) => `"${name}": 1`)} };
  // @ts-expect-error
  const typo: ${type} = "claud";
}`;

test("the library's types name each driver and writer, and no other, without Node's own types", () => {
  const world = createWorld();
  const paths = { "agent-flywheel": [join(ROOT, "dist/types/index.d.ts")] };
  const compilerOptions = { noEmit: true, strict: true, module: "nodenext", types: [], paths };
  world.write("tsconfig.json", JSON.stringify({ compilerOptions }));
  const program = [
    'import type { LearnOptions, WriterOptions } from "agent-flywheel";',
    exactly('LearnOptions["agent"]["driver"]', DRIVER_NAMES),
    exactly('WriterOptions["llm"]', [...WRITER_NAMES, "none"]),
    exactly('LearnOptions["llm"]', LESSON_WRITERS),
  ];
  world.write("use.mts", program.join("\n"));
  const { stdout, status } = spawnSync(join(ROOT, "node_modules/.bin/tsc"), { cwd: world.project, encoding: "utf8" });
  expect([stdout, status]).toEqual(["", 0]);
});

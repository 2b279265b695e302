import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createWorld, SCRIPT_MISTAKE } from "../../../support/world.js";

test("the user is told how to get lost settings back", async () => {
  const world = createWorld();
  world.repeat(SCRIPT_MISTAKE);
  const path = world.write(join(world.env.FLYWHEEL_HOME, "config.json"), '{ "gate": { "protect": ["*.md"] } }');
  await world.proposed();
  rmSync(path);
  expect(world.spawn(["status"])).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/^flywheel: \S+config.json is gone, .* Copy \S+ back/),
  });
});

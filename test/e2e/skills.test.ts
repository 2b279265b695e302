import { describe, expect, test } from "vitest";
import { drafting, skill } from "../support/drafts.js";
import { runClaudeCode, runCodex } from "../support/real-clients.js";
import { fails } from "../support/transcripts.js";
import { createWorld, GREET_MISTAKE } from "../support/world.js";

const NO_SCRIPT = [fails("npm run greet", 'npm error Missing script: "greet"')];

describe.runIf(process.platform === "linux")("the real CLIs offer a skill to their model until it is undone", () => {
  test.each([
    { client: "claude", session: runClaudeCode, folder: "project", steps: NO_SCRIPT },
    { client: "claude", session: runClaudeCode, folder: "home", steps: GREET_MISTAKE },
    { client: "codex", session: runCodex, folder: "project", steps: NO_SCRIPT },
    { client: "codex", session: runCodex, folder: "home", steps: GREET_MISTAKE },
  ])(
    "$client, from the $folder",
    async ({ client, session, folder, steps }) => {
      const world = createWorld();
      world[client](steps);
      const { flywheel, add } = await drafting(world);
      const { id } = add(skill({ name: "zebra-greeting" }));
      const { target } = await flywheel.apply(id, { approved: true });
      expect(target.startsWith(`${world[folder]}/`)).toBe(true);
      expect(session(world, []).join()).toContain("zebra-greeting");
      await flywheel.undo(id);
      expect(session(world, []).join()).not.toContain("zebra-greeting");
    },
    120_000,
  );
});

import { join } from "node:path";
import { expect, test } from "vitest";
import { besideModel, configureClients, SESSION } from "../support/clients.js";
import { createWorld, GREET_MISTAKE, ROOT } from "../support/world.js";

const EDITOR = ["node", join(ROOT, "test/support/acp-editor.mjs"), ...SESSION.gemini.slice(0, -1), "--acp"];
const TRUSTED = { GEMINI_CLI_TRUST_WORKSPACE: "true" };

test.runIf(process.platform === "linux")(
  "a guard is not called in force once an editor drives the real Gemini CLI",
  async () => {
    const world = createWorld();
    configureClients(world);
    world.repeat(GREET_MISTAKE);
    const { flywheel, fix } = await world.proposed({ kind: "guard" });
    await flywheel.apply(fix.id, { approved: true });
    await flywheel.installHook({ agent: "gemini-cli" });
    const shownAfter = async (words, command) => {
      expect(besideModel(world, [command], words, TRUSTED).status).toBe(0);
      await flywheel.harvest();
      const faults = flywheel.status().hookFaults.filter(({ agent }) => agent === "gemini-cli");
      return [flywheel.clusters({ agent: "gemini-cli" })[0].state, flywheel.watch.show(fix.id).standing, faults];
    };
    expect(await shownAfter([...SESSION.gemini, "Say hello."], "greet world")).toEqual(["fixed", "in_force", []]);
    const bypassed = { state: "bypassed", detail: expect.stringContaining("1 recent session") };
    expect(await shownAfter(EDITOR, "greet2 world")).toMatchObject(["new", "out_of_reach", [bypassed]]);
  },
);

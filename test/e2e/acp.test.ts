import { join } from "node:path";
import { expect, test } from "vitest";
import { besideModel, configureClients, runSessions, SESSION } from "../support/clients.js";
import { createWorld, ROOT } from "../support/world.js";

const EDITOR = ["node", join(ROOT, "test/support/acp-editor.mjs"), ...SESSION.gemini.slice(0, -1), "--acp"];
const TRUSTED = { GEMINI_CLI_TRUST_WORKSPACE: "true" };

test.runIf(process.platform === "linux")(
  "a guard is not called in force once an editor drives the real Gemini CLI",
  async () => {
    const world = createWorld();
    configureClients(world);
    runSessions(world, "gemini", ["greet world", "greet2 world"], 2);
    const { flywheel, fix } = await world.proposed({ kind: "guard" });
    await flywheel.apply(fix.id, { approved: true });
    await flywheel.installHook();
    const shownAfter = async (words) => {
      expect(besideModel(world, ["greet2 world"], words, TRUSTED).status).toBe(0);
      await flywheel.harvest();
      return [flywheel.clusters()[0].state, flywheel.watch.show(fix.id).standing, flywheel.status().hookFaults];
    };
    expect(await shownAfter([...SESSION.gemini, "Say hello."])).toEqual(["fixed", "in_force", []]);
    const bypassed = { agent: "gemini-cli", state: "bypassed", detail: expect.stringContaining("1 recent session") };
    expect(await shownAfter(EDITOR)).toMatchObject(["recurring", "out_of_reach", [bypassed]]);
  },
);

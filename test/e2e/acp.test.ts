import { join } from "node:path";
import { expect, test } from "vitest";
import { configureClients, runBesideModel, SESSION } from "../support/real-clients.js";
import { ok } from "../support/transcripts.js";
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
      expect(runBesideModel(world, [command], words, TRUSTED).status).toBe(0);
      await flywheel.harvest();
      const faults = flywheel.status().hookFaults.filter(({ agent }) => agent === "gemini-cli");
      return [flywheel.clusters({ agent: "gemini-cli" })[0].state, flywheel.watch.show(fix.id).standing, faults];
    };
    expect(await shownAfter([...SESSION.gemini, "Say hello."], "greet world")).toEqual(["fixed", "in_force", []]);
    const bypassed = { state: "bypassed", detail: expect.stringContaining("1 recent session") };
    expect(await shownAfter(EDITOR, "greet2 world")).toMatchObject(["new", "out_of_reach", [bypassed]]);
  },
);

test.runIf(process.platform === "linux")(
  "a field trial of a guard enrols no session that an editor drives, since it could not treat it",
  async () => {
    const world = createWorld();
    configureClients(world);
    world.repeat([GREET_MISTAKE[0], ok("ls"), ok("which greet2"), GREET_MISTAKE[1]], 6);
    const { flywheel, fix } = await world.proposed({ kind: "guard" });
    await flywheel.installHook();
    const { id } = await flywheel.field.start(fix.id, { approved: true });
    expect(runBesideModel(world, ["greet world"], EDITOR, TRUSTED).status).toBe(0);
    await flywheel.harvest();
    expect(flywheel.status().hookFaults).toMatchObject([
      { agent: "codex" },
      { agent: "gemini-cli", state: "bypassed" },
    ]);
    const none = { sessions: 0 };
    expect(flywheel.field.find(id)).toMatchObject({ control: none, treated: none, waiting: 0, absent: 0 });
  },
);

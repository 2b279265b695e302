import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readSessionEvents } from "../../src/platform/home/trial-files.js";
import { documentOf } from "../support/formats/gemini-cli-sessions.js";
import { ADDRESS, configureClients, runBesideModel, runSessions, SESSION } from "../support/real-clients.js";
import { prompt } from "../support/transcripts.js";
import { createWorld, GREET_MISTAKE, ROOT } from "../support/world.js";

const NOTE = "Use `greet2`, not `greet`:";
const PLACEBO = "Take care over each step.";
const SCRIPT = {
  seed: "b",
  note: NOTE,
  errs: { without: 0.9, with: 0.05 },
  mistake: ["greet world"],
  commands: ["greet2 world"],
};
/** Its first session is treated, in the first trial and in the second. */
const SEED = "b";

async function setUp(agent) {
  const world = createWorld();
  configureClients(world);
  const gemini = (steps, { session }) => {
    const document = documentOf({ session, steps: [prompt("Greet."), ...steps] });
    world.write(join(world.home, `.gemini/tmp/earlier/chats/session-${session}.json`), JSON.stringify(document));
  };
  for (const session of ["one", "two", "three"]) ({ ...world, gemini })[agent](GREET_MISTAKE, { session });
  const { flywheel, fix } = await world.proposed();
  await flywheel.installHook({ agent });
  const start = ({ id }) => flywheel.field.start(id, { approved: true, seed: SEED });
  const run = (script, ...words) => {
    const ended = runBesideModel(world, script, words);
    expect(ended.status, ended.stdout + ended.stderr).toBe(0);
    return ended;
  };
  return { world, flywheel, fix, start, run };
}

describe.runIf(process.platform === "linux")("a field trial with the real CLIs and a scripted model", () => {
  test.each(["claude", "codex"])(
    "%s: a useful note helps, and a placebo in the same sessions does not",
    async (client) => {
      const SESSIONS = 12;
      const { world, flywheel, fix, start } = await setUp(client);
      // The placebo goes first, since a later trial of the same failure has a higher bar to clear.
      const placebo = await start(flywheel.review.edit(fix.id, { advice: PLACEBO, command: "" }));
      const useful = await start(flywheel.review.reopen(fix.id));
      const { sessions, requests } = runSessions(world, client, SCRIPT, SESSIONS);

      expect((await world.run(["harvest"])).stderr).toContain(`The field trial of note ${fix.id} has ended: helped.`);
      const seenIn = (noted) => {
        const own = sessions.filter((each) => each.noted === noted);
        return { sessions: own.length, affected: own.filter(({ erred }) => erred).length };
      };
      expect(flywheel.field.find(useful.id)).toMatchObject({
        verdict: "helped",
        control: seenIn(false),
        treated: seenIn(true),
      });
      const { verdict, control, treated } = flywheel.field.find(placebo.id);
      expect([verdict, control.sessions + treated.sessions]).toEqual(["inconclusive", SESSIONS]);
      const openings = requests.filter((request) => !request.includes("greet2 world"));
      expect(openings.filter((request) => request.includes(PLACEBO) && !request.includes("greet world"))).toHaveLength(
        treated.sessions,
      );
      expect(flywheel.fixes().flatMap(({ id, effect }) => (effect ? [[id, effect]] : []))).toEqual([
        [fix.id, "helped"],
      ]);
    },
    600_000,
  );

  test.each([
    { client: "claude", resume: (id) => ["--resume", id], fork: (id) => ["--resume", id, "--fork-session"] },
    { client: "codex", resume: (id) => ["resume", id], fork: (id) => ["fork", id] },
  ])(
    "$client: a resume, a fork and the fork's subagent have the note, and count as one session",
    async ({ client, resume, fork }) => {
      const { flywheel, fix, start, run } = await setUp(client);
      const { id } = await start(fix);
      const quiet = { note: NOTE, commands: [] };
      const first = run(quiet, ...SESSION[client], "Say hello.");
      const [{ session }] = readSessionEvents(flywheel.home, id);
      const resumed = run(quiet, ...SESSION[client], ...resume(session), "Again.");
      const delegating = ["node", join(ROOT, "test/support/delegating-model.mjs"), ADDRESS];
      const forked = run(
        { ...quiet, commands: ["greet world"] },
        ...delegating,
        ...SESSION[client],
        ...fork(session),
        "Delegate it.",
      );

      const ofSubagent = forked.requests.filter((request) => !request.includes("Delegate it."));
      expect(ofSubagent).not.toEqual([]);
      expect(
        [...first.requests, ...resumed.requests, ...forked.requests].filter((request) => !request.includes(NOTE)),
      ).toEqual([]);
      await flywheel.harvest();
      expect(flywheel.field.find(id)).toMatchObject({
        waiting: 0,
        control: { sessions: 0 },
        treated: { sessions: 1, affected: 1 },
      });
    },
    300_000,
  );

  test("gemini: the note and the task both survive a resume, and a guard stops the call", async () => {
    const { flywheel, fix, start, run } = await setUp("gemini");
    const trials = [await start(fix), await start(await flywheel.propose(fix.cluster, { kind: "guard" }))];
    const [opening] = run({ commands: [] }, ...SESSION.gemini, "Say hello.").requests;
    const [{ session }] = readSessionEvents(flywheel.home, trials[0].id);
    const [resumed, afterCall] = run(
      { commands: ["greet world"] },
      ...SESSION.gemini,
      "Again.",
      "--resume",
      session,
    ).requests;

    expect(opening).toContain(NOTE);
    expect(resumed).toMatch(/Say hello\..*Use `greet2.*Again\./);
    expect(afterCall).toContain(`[flywheel guard ${fix.cluster}]`);
    expect(afterCall).not.toContain("command not found");
    await flywheel.harvest();
    for (const { id } of trials) expect(flywheel.field.find(id).treated).toMatchObject({ sessions: 1, affected: 1 });
  }, 300_000);
});

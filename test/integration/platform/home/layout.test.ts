import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { homePath, LAYOUT } from "../../../../src/platform/home/layout.js";
import { serveAnswers } from "../../../support/answers.mjs";
import { fails, ok, prompt } from "../../../support/transcripts.js";
import { commit } from "../../../support/trials.js";
import { createWorld, GREET_SCRIPT, ROOT, SCRIPT_MISTAKE, snapshot } from "../../../support/world.js";
import { scriptedWriter } from "../../../support/writers.js";

const ERROR = `Exit code 126\n${SCRIPT_MISTAKE[0].output}`;
const CRONTAB = '[ "$1" = - ] && exec /bin/cat > "$HOME/table"; /bin/cat "$HOME/table"';

/** A project's sessions, prompts, commands and errors, each of which says "zebra" or "greet". */
function zebraWorld() {
  const world = createWorld();
  for (const script of ["greet.sh", "zebra.sh"]) world.write(script, GREET_SCRIPT);
  world.write("CLAUDE.md", "# Notes\n");
  commit(world, "2026-01-01T00:00:00Z");
  const guarded = [
    fails("./zebra.sh", "bash: line 1: ./zebra.sh: Permission denied", 126),
    ok("sh ./zebra.sh", "hello"),
  ];
  const steps = [...SCRIPT_MISTAKE, ...guarded, fails("zebractl up", "bash: zebractl: command not found", 127)];
  const transcripts = [1, 2, 3].map((n) =>
    world.claude([prompt(`Feed zebra ${n}.`), ...steps], { session: `zebra-${n}` }),
  );
  return { world, transcripts };
}

function runSessionThroughHook(world, session_id, command = "./greet.sh") {
  const call = { tool_name: "Bash", tool_use_id: "call", tool_input: { command }, error: ERROR };
  for (const hook_event_name of ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUseFailure", "Stop"]) {
    const input = JSON.stringify({ hook_event_name, session_id, cwd: world.project, source: "startup", ...call });
    const args = [join(ROOT, "dist/flywheel-hook.cjs"), world.env.FLYWHEEL_HOME, "command-cwd"];
    execFileSync(process.execPath, args, { env: world.env, input });
  }
}

async function useEveryFeature(world, transcripts) {
  const home = world.env.FLYWHEEL_HOME;
  world.write(homePath(home, "config"), '{ "gate": { "minSessions": 2 } }');
  world.write(join(world.home, "table"), "");
  world.installTool("crontab", CRONTAB);
  const flywheel = await world.harvested();
  const exported = join(world.root, "zebra-1.jsonl");
  copyFileSync(transcripts[0], exported);
  await flywheel.harvest({ paths: [exported] });
  const { id: cluster } = flywheel.clusters().find(({ title }) => title.includes("greet"));

  await flywheel.installHook({ agent: "claude-code", advise: true });
  // The guard is for another failure, since advice that was undone is not given again.
  const { id: guarded } = flywheel.clusters().find(({ title }) => title.includes("zebra.sh"));
  const guard = await flywheel.propose(guarded, { kind: "guard" });
  await flywheel.apply(guard.id, { approved: true });
  runSessionThroughHook(world, "zebra-4", "./zebra.sh");
  await flywheel.watch.recheck(guard.id);
  await flywheel.undo(guard.id);

  await flywheel.loop({ writer: scriptedWriter({ kind: "none", reason: "Too little is shown." }) });
  const note = await flywheel.propose(cluster, { kind: "note" });
  await flywheel.measure(note.id);
  const model = await serveAnswers([{ text: "DONE" }]);
  onTestFinished(model.close);
  const agent = {
    driver: "openai",
    model: "m",
    baseUrl: `${model.address}/v1`,
    price: { input: 1, cached: 0, output: 0 },
  };
  const suite = join(world.root, "suite");
  world.write(join(suite, "own.tasks.toml"), '[test.one]\nprompt = "Finish."\ncheck = "test -f done"\n');
  for (const tasks of [{}, { suite }])
    await flywheel.trials.run({ fix: note.id, agent, approved: true, maxRuns: 2, ...tasks });

  // With this PATH no scheduler but the stand-in can be reached.
  await world.open({ PATH: world.tools }).schedule.install({ scheduler: "cron" });
  await flywheel.schedule.tick();
  await flywheel.field.start(note.id, { approved: true });
  runSessionThroughHook(world, "zebra-5");
  await flywheel.atlas.write({ anonymize: true });
  // The scheduler writes the one, and a crash leaves the other.
  world.write(homePath(home, "tickLog"), ERROR);

  flywheel.close();
  truncateSync(homePath(home, "store"), 10_000);
  await world.open().doctor.repair();
  copyFileSync(homePath(home, "store"), homePath(home, "storeDraft"));
}

/** An entry also stands for what is inside it, for the folder around it, and for siblings that add to its name. */
const isListed = (name) =>
  Object.values(LAYOUT).some(
    ({ path }) => new RegExp(`^${path.replace(/\.html$/, "")}(?:$|[/.-])`).test(name) || path.startsWith(`${name}/`),
  );

test("a home holds only what its layout lists, and no byte of a forgotten project stays in any of it", async () => {
  const { world, transcripts } = zebraWorld();
  const home = world.env.FLYWHEEL_HOME;
  await useEveryFeature(world, transcripts);
  const traces = new RegExp(`zebra|greet|${Buffer.from("zebra").toString("hex")}|${world.project}`, "i");
  const withTraces = () => Object.entries(snapshot(home)).flatMap((file) => (traces.test(file.join()) ? file[0] : []));

  expect(Object.keys(snapshot(home)).filter((name) => !isListed(name))).toEqual([]);
  const unused = Object.keys(LAYOUT).filter((entry) => !existsSync(homePath(home, entry)));
  expect(unused).toEqual(["ledgerBesidePrototype"]);
  expect(withTraces()).toEqual(expect.arrayContaining(["flywheel.db", "atlas.html", "advice/claude-code.json"]));

  const flywheel = world.open();
  expect(await flywheel.forget({ project: world.project })).toMatchObject({ sessions: 3, appliedFixes: [] });
  expect(withTraces()).toEqual([]);
  const gone = Object.keys(LAYOUT).filter((entry) => !existsSync(homePath(home, entry)));
  expect(gone).toEqual(["storeDraft", "damaged", "ledgerBesidePrototype", "tickLog", "atlas"]);
  expect(flywheel.verifyLedger().ok).toBe(true);
});

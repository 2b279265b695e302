import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { installStandIns, runLine } from "../../../support/command-lines.js";
import { pull, startGitHub } from "../../../support/github.js";
import { fails, toJsonl } from "../../../support/transcripts.js";
import { greetingWorld } from "../../../support/trials.js";

// People have flywheel 0.1's command lines in their scripts and their fingers. Each is run here as they would type it.

const IN = "--in ~/.flywheel/episodes";
/** As 0.1 signed the world's failure, and one that no session recovered from. */
const SIGNATURE = "bash:permission:./greet.sh:";
const UNSOLVED = "bash:command_not_found:deploy:deploy";
const COMMANDS =
  "harvest label promote gold clusters longtail report trend status propose measure calibrate trial-run loop";

function oldUser() {
  const world = greetingWorld(3);
  installStandIns(world);
  const says = async (line, expected) => {
    const { status, stdout, stderr } = await runLine(world, line);
    expect([status, stdout + stderr], line).toEqual([0, expect.stringMatching(expected)]);
    return stdout;
  };
  return { world, says, json: async (line) => JSON.parse(await says(line, /^[[{]/)) };
}

test("the lines that its README teaches", async () => {
  const { world, says } = oldUser();
  const github = await startGitHub({
    "owner/repo": { pulls: [pull(1, "greeting", { merged: 9, from: "owner/repo" })] },
  });
  world.env.GITHUB_API_URL = `${github.origin}/api/v3`;

  await says("flywheel harvest ~/.claude/projects --out ~/.flywheel", /3 (?:transcripts|files)/);
  await says(`flywheel label ${IN} --out ~/.flywheel/episodes`, /^tiers \{.*\}\nlabels \{.*"unknown":3\}/);
  await says(`flywheel clusters ${IN} --top 15`, /denied permission/);
  await says(`flywheel longtail ${IN}`, /No rare failures/);
  await says(`flywheel report ${IN} --out atlas.html`, /atlas\.html/);
  expect(world.read("atlas.html")).toContain("denied permission");
  await says("flywheel trend", /3 of 6 calls/);
  await says(`flywheel loop --mode review ${IN} --llm echo --dry-run`, /sh \.\/greet\.sh.*dry run/s);
  await says(`flywheel trial-run --cluster ${SIGNATURE} ${IN} --agent fake`, /simulated/);
  await says(`flywheel gold ${IN} --repos owner/repo`, /linked/i);
  await says(`flywheel gold ${IN} --repos owner/repo,owner/repo --out ~/labelled/episodes`, /linked/i);
  expect(github.requests).not.toEqual([]);
  expect(existsSync(join(world.home, "labelled/flywheel.db"))).toBe(true);
});

test("what 0.1 stored is not passed over in silence", async () => {
  const { world, says } = oldUser();
  world.write(join(world.env.FLYWHEEL_HOME, "episodes/shop.jsonl"), "");
  await says(`flywheel clusters ${IN}`, /flywheel import/);
  await expect(runLine(world, `flywheel propose --cluster cl_sha256:0123 ${IN} --llm echo`)).rejects.toMatchObject({
    remedy: expect.stringContaining("signature"),
  });
  await says("flywheel harvest", /./);
  await says(`flywheel clusters ${IN}`, /^(?!.*import)/s);
});

test("help, the version and exit codes", async () => {
  const { world, says } = oldUser();
  for (const help of ["help", "--help", "-h"]) await says(`flywheel ${help}`, /trial-run/);
  for (const name of COMMANDS.split(" ")) await says(`flywheel ${name} --help`, `Usage: flywheel ${name}`);
  await says("flywheel version", /flywheel \d+\.\d+\.\d+/);
  expect((await world.run(["clusters", "--no-such-flag"])).status).toBe(2);
  expect(await world.run(["propose", "--cluster", "absent"])).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^flywheel: /),
  });
});

test("the flags of the commands that read", async () => {
  const { world, says, json } = oldUser();
  const harvest = "flywheel harvest ~/.claude/projects --out ~/.flywheel";
  await says(`${harvest} --limit 1 --include-sidechains --quiet`, /^$/);
  await says(`flywheel status ${IN}`, /^episodes: 1$/m);
  await says(`${harvest} --exclude-sidechains --max-group-records 5000`, /stored whole/);
  await says(`flywheel label ${IN} --out ~/copy/episodes`, /^tiers/);
  await says("flywheel status --in ~/copy/episodes", /^episodes: 3$/m);
  await says(`flywheel promote ${IN}`, /\b0\b|No/);

  expect(await json(`flywheel clusters ${IN} --min-size 3 --top 5 --json`)).toHaveLength(1);
  expect(await json(`flywheel clusters ${IN} --min-size 4 --json`)).toEqual([]);
  expect(await json(`flywheel longtail ${IN} --min-size 4 --jaccard 0.5 --top 5 --json`)).toMatchObject({
    groups: [{ size: 3 }],
  });
  await says(`flywheel report ${IN} --open`, join(world.env.FLYWHEEL_HOME, "atlas.html"));
  world.write("history.jsonl", toJsonl([{ ts: "2026-01-01T00:00:00Z", episodes: 40, fail_labels: 4 }]));
  expect((await json("flywheel trend --history history.jsonl --json")).history.points).toMatchObject([
    { episodes: 40 },
  ]);
});

test("the flags of the commands that fix", async () => {
  const { world, says } = oldUser();
  world.repeat([fails("deploy", "bash: line 1: deploy: command not found", 127)]);
  world.installTool("codex", "exit 1");
  await says("flywheel harvest ~/.claude/projects --out ~/.flywheel", /./);
  const before = world.read("CLAUDE.md");

  await says(`flywheel propose --cluster ${UNSOLVED} ${IN} --llm echo --target CLAUDE.md --force-demo`, /placeholder/);
  const patch = "~/.flywheel/patches/greet.json";
  await says(`flywheel propose --cluster ${SIGNATURE} ${IN} --llm codex --timeout 180 --out ${patch}`, /sh \.\/greet/);
  await says(`flywheel measure --patch ${patch}`, /confirmed/);
  await says(`flywheel measure --patch ${patch} --apply --keep --runner node`, /confirmed.*flywheel apply/s);

  world.write("witnesses/one.json", JSON.stringify({ kind: "command", cmd: "./greet.sh", cwd: world.project }));
  const limits = "--repeats 2 --timeout-ms 60000 --max-witnesses 20 --max-total-ms 600000 --include-timeouts";
  for (const path of ["witnesses", "witnesses/one.json"])
    await says(`flywheel calibrate --witnesses ${path} ${limits}`, /stable/);

  const trial = `flywheel trial-run --cluster ${SIGNATURE} ${IN} --patch ${patch} --repeats 12 --timeout-ms 60000`;
  await says(`${trial} --max-trials 10 --budget-usd 2 --out result.json`, /simulated/);
  expect(Object.keys(JSON.parse(world.read("result.json")))).toEqual(
    expect.arrayContaining(["plan", "results", "score", "record"]),
  );
  // 0.1 spent money without asking. The run that follows approval is in test/e2e/trial-run.test.ts.
  world.installTool("claude", "exit 1");
  for (const agent of ["claude", "codex"])
    await expect(runLine(world, `${trial} --agent ${agent}`)).rejects.toMatchObject({ code: "needs_approval" });

  await says(`flywheel loop ${IN} --llm echo --human-review --max 1 --target CLAUDE.md`, /queued/);
  await says(`flywheel loop ${IN} --llm codex --dry-run`, /dry run/);
  expect(world.read("CLAUDE.md")).toBe(before);
  await says(`flywheel loop ${IN} --llm echo --mode auto --apply`, /1 applied/);
  expect(world.read("CLAUDE.md")).toContain("sh ./greet.sh");
});

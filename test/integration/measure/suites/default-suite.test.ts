import { spawnSync } from "node:child_process";
import { cpSync, readdirSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { groupBy } from "../../../../src/core/model/collections.js";
import { Snapshots } from "../../../../src/measure/runs/snapshots.js";
import { loadSuite } from "../../../../src/measure/suites/load.js";
import { commonestMessage, failureModes } from "../../../../src/workflows/learn/failures.js";
import { scratchFolders } from "../../../support/suites.js";

const folderWith = scratchFolders();
const snapshots = new Snapshots(folderWith());
const { tasks } = await loadSuite(undefined, snapshots);
const conventions = [...groupBy(tasks, ({ tags }) => tags[1])];
const env = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin:/sbin` };

/** With WHOLE_SUITE=1 every task is tried. */
const sampleOf = (all, size) => (process.env.WHOLE_SUITE ? all : all.slice(0, size));

function attempt(task, command) {
  const cwd = folderWith();
  cpSync(snapshots.folderOf(task.workspace), cwd, { recursive: true });
  for (const name of readdirSync(cwd)) utimesSync(join(cwd, name), 1e9, 1e9);
  expect(spawnSync("sh", ["-c", command], { cwd, env }).status, command).toBe(0);
  folderWith(Object.fromEntries(task.check.files.map(({ path, text }) => [path, text])), cwd);
  const { status, stdout, stderr } = spawnSync("sh", ["-c", task.check.command], { cwd, env, encoding: "utf8" });
  return { job: { task }, result: { status: "finished", check: { passed: status === 0, output: stdout + stderr } } };
}

describe("the default suite", () => {
  it("has at least 150 different prompts, and 60 sealed tasks in its easy part alone", async () => {
    expect(new Set(tasks.map(({ prompt }) => prompt)).size).toBe(tasks.length);
    expect(tasks.length).toBeGreaterThanOrEqual(150);
    const easy = await loadSuite("easy", snapshots);
    expect(easy.tasks).toEqual(tasks.filter(({ tags }) => tags.includes("easy")));
    expect(easy.tasks.filter(({ part }) => part === "test").length).toBeGreaterThanOrEqual(60);
  });

  it("has each convention in every part, and in no prompt", () => {
    for (const [, own] of conventions) expect(new Set(own.map(({ part }) => part)).size).toBe(3);
    for (const { prompt, script } of tasks)
      for (const cue of script[0].slip.cues) expect(prompt.toLowerCase()).not.toContain(cue.toLowerCase());
  });

  it.each(conventions)("passes the solutions for %s, and fails an agent that does nothing", (_name, own) => {
    for (const task of sampleOf(own, 1)) {
      expect(attempt(task, task.script[0].command).result.check, task.id).toEqual({ passed: true, output: "" });
      expect(attempt(task, "true").result.check.passed, task.id).toBe(false);
    }
  });

  it("gives each convention's slips one signature of their own, whose message holds the cues", () => {
    const slips = conventions.map(([, own]) =>
      sampleOf(own, 2).map((task) => attempt(task, task.script[0].slip.command)),
    );
    const modes = failureModes(slips.flat(), []);
    expect(modes.map((mode) => mode.tasks)).toEqual(slips.map((runs) => runs.map(({ job }) => job.task.id)));
    const cuesOf = (mode) => mode.failures[0].run.job.task.script[0].slip.cues;
    const answered = (mode) =>
      modes.filter((other) => cuesOf(other).every((cue) => commonestMessage(mode).includes(cue)));
    for (const mode of modes) expect(answered(mode).map(({ id }) => id)).toEqual([mode.id]);
  });
});

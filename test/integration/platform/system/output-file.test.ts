import { execFileSync } from "node:child_process";
import { existsSync, lstatSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { playgroundAt } from "../../../../src/report/atlas/write.js";
import { CLI, createWorld, GREET_MISTAKE } from "../../../support/world.js";

const THEIRS = "<!doctype html>\n<title>Flywheel atlas</title>\n<p>My own maps.</p>\n";
/** How every atlas has begun so far. */
const EARLIER_ATLAS = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'sha256-AAAA'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Flywheel atlas</title>
`;

async function harvestedWorld() {
  const world = createWorld();
  world.repeat(GREET_MISTAKE);
  return { world, flywheel: await world.harvested() };
}

test("`report` writes to the home, and leaves the current folder alone", async () => {
  const { world, flywheel } = await harvestedWorld();
  world.write("atlas.html", THEIRS);
  expect((await world.json(["report"])).path).toBe(join(flywheel.home, "atlas.html"));
  expect([readdirSync(world.project).sort(), world.read("atlas.html")]).toEqual([[".git", "atlas.html"], THEIRS]);
});

test("the atlas replaces an atlas or an empty file, and no other, also through a link", async () => {
  const { world, flywheel } = await harvestedWorld();
  const link = join(world.project, "link.html");
  symlinkSync(world.write("mine.html", THEIRS), link);
  for (const out of [link, join(world.project, "mine.html")])
    await expect(flywheel.atlas.write({ out })).rejects.toThrow("would replace a file");
  expect(world.read("mine.html")).toBe(THEIRS);

  for (const content of [EARLIER_ATLAS, ""]) {
    world.write("mine.html", content);
    await flywheel.atlas.write({ out: link });
    await flywheel.atlas.write({ out: link });
    expect([lstatSync(link).isSymbolicLink(), world.read("mine.html").includes("greet")]).toEqual([true, true]);
  }
});

test("in the home, a page that is not ours outlasts the atlas and `forget`, and a copy to share stays one", async () => {
  const { world, flywheel } = await harvestedWorld();
  const theirs = world.write(join(flywheel.home, "atlas.html"), THEIRS);
  const shared = await flywheel.atlas.write({ anonymize: true });
  const { path } = await flywheel.atlas.write();
  expect((await flywheel.atlas.write()).path).toBe(join(flywheel.home, "atlas-2.html"));
  expect(world.read(shared.path)).not.toContain(world.project);
  await flywheel.forget({ session: "session-1" });
  expect([existsSync(path), world.read(theirs)]).toEqual([false, THEIRS]);
});

test("a name that promises another format gets no HTML", async () => {
  const { world, flywheel } = await harvestedWorld();
  for (const name of ["week.md", "week.MARKDOWN", "a.json", "a.txt", "a.html.pdf"]) {
    const out = join(world.project, name);
    await expect(flywheel.atlas.write({ out })).rejects.toThrow("it is HTML");
    expect(() => playgroundAt(out)).toThrow("it is HTML");
  }
  expect(readdirSync(world.project)).toEqual([".git"]);
  for (const name of ["a.HTM", "atlas", "atlas.k3Jd9sLq", "atlas.2026-03-01", "atlas.html.new", "atlas.shop"])
    expect(world.read((await flywheel.atlas.write({ out: join(world.project, name) })).path)).toContain("<html");
});

test("output may go to a pipe or a device, and follows what a redirected stream already holds", async () => {
  const { world, flywheel } = await harvestedWorld();
  world.write("log", "Mine\n");
  const propose = `node "$0" propose --cluster ${flywheel.clusters()[0].id} --out /dev/fd/3`;
  const script = `${propose} 3>&1 >/dev/null | cat; ${propose} 3>>log >/dev/null`;
  const piped = execFileSync("sh", ["-c", script, CLI], { env: world.env, cwd: world.project, encoding: "utf8" });
  expect([JSON.parse(piped).id, world.read("log")]).toEqual([flywheel.fixes()[0].id, `Mine\n${piped}`]);
  expect(playgroundAt("/dev/null")).toBe("/dev/null");
});

test("the playground replaces only a copy of itself", () => {
  const world = createWorld();
  expect(() => playgroundAt(world.write("index.html", THEIRS))).toThrow("would replace a file");
  expect(world.read("index.html")).toBe(THEIRS);
  expect(world.read(playgroundAt(playgroundAt(join(world.project, "copy.html"))))).toContain("Flywheel playground");
});

test("`propose` and `trial-run` refuse a file that is not theirs before any work, and replace their own", async () => {
  const { world, flywheel } = await harvestedWorld();
  const cluster = ["--cluster", flywheel.clusters()[0].id];
  const commands = [
    ["propose", ...cluster],
    ["trial-run", ...cluster, "--agent", "fake", "--dry-run"],
  ];
  world.write("package.json", '{\n  "id": "mine"\n}\n');
  for (const command of commands)
    expect((await world.run([...command, "--out", "package.json"])).stderr).toContain("would replace a file");
  expect((await world.run([...commands[0], "--out", "fix.md"])).stderr).toContain("it is JSON");
  expect([flywheel.fixes(), JSON.parse(world.read("package.json"))]).toEqual([[], { id: "mine" }]);

  const result = ["trial-run", ...cluster, "--agent", "fake", "--max-runs", "2"];
  for (const command of [commands[0], commands[0], commands[1], result, commands[1]])
    expect(await world.run([...command, "--out", `${command[0]}.json`])).toMatchObject({ status: 0 });
});

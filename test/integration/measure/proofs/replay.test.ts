import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { recordEvidence, replayAfterSetup } from "../../../../src/measure/proofs/measure.js";
import { brokenProject, edit, setup } from "../../../support/replay.js";
import { skipStoreCopies } from "../../../support/store-copies.js";
import { fails, ok } from "../../../support/transcripts.js";
import { snapshot } from "../../../support/world.js";

const FILES = {
  "job.sh": "set -e\nstamp\nsh steps/pack.sh\n",
  "steps/pack.sh": "echo packed\n",
  "tools/stamp": "#!/bin/sh\necho stamped\n",
};
const INSTALL = setup("install -m 755 tools/stamp ~/tools/bin/");
const EDIT = edit("job.sh", "stamp", "sh tools/stamp");
const MISSING = "job.sh: 2: stamp: not found";
const saying = (verdict, words) => ({ method: "replay", verdict, detail: expect.stringContaining(words) });

beforeEach(skipStoreCopies);

describe("a cure", () => {
  test.each([
    ["an edit", EDIT, "sh job.sh", "measure", 6],
    ["an install into the user's folders, behind a pipe", INSTALL, "sh job.sh 2>&1 | tail -5", "measureBriefly", 1],
  ])("is confirmed, and exists only in the sandbox: %s", async (_what, draft, command, measure, runs) => {
    const world = brokenProject(FILES, command);
    const mine = () => [snapshot(world.project), snapshot(join(world.home, "tools"))];
    const before = mine();
    const evidence = await world[measure](draft);
    expect(evidence).toMatchObject({ verdict: "confirmed", figures: { red: runs, green: runs } });
    expect(evidence.runs.some(({ form, exitCode }) => form === "tripwire" && exitCode !== 0)).toBe(true);
    expect(mine()).toEqual(before);
  });

  test("may be silent, when it is not the program itself that was supplied", async () => {
    const world = brokenProject({ "kept/rates.txt": "2\n" }, "sort -c rates.txt");
    expect((await world.measureBriefly(setup("cp kept/rates.txt ."))).verdict).toBe("confirmed");
  });

  test("may install a package whose files are as short as a stub", async () => {
    const parts = Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`tools/part${index}.sh`, "#\n"]));
    const world = brokenProject({ ...FILES, ...parts }, "sh job.sh");
    const evidence = await world.measureBriefly(setup("install -m 755 tools/* ~/tools/bin/ > stamp.log"));
    expect(evidence.detail).toContain("the post-conditions hold");
  });

  test("is not the new date that any edit gives a file", async () => {
    const world = brokenProject({ "job.sh": "# old\n[ job.sh -nt stale ] || stamp\n", stale: "" }, "sh job.sh");
    expect((await world.measureBriefly(edit("job.sh", "old", "new"))).verdict).toBe("already_green");
  });
});

describe("green is no cure", () => {
  test.each([
    ["a disguised exit", edit("job.sh", "set -e", 'set -e\neval "ex""it"'), "no longer runs to the end of job.sh"],
    ["|| true", edit("job.sh", "stamp", "stamp || true"), "still prints the error"],
    ["a silenced || true", setup("sed -i.bak 's,^stamp,stamp 2>/dev/null || true,' job.sh"), "hides a failure"],
    ["a fake program", setup("echo 'echo hi' > ~/tools/bin/stamp; chmod +x ~/tools/bin/stamp"), "program of its own"],
    ["a link to true", setup("ln -s /bin/true ~/tools/bin/stamp"), "program of its own"],
    [
      "an impostor for the shell",
      setup("cp tools/stamp ~/tools/bin/sh; chmod +x ~/tools/bin/sh"),
      "stays green when job.sh",
    ],
  ])("with %s", async (_what, draft, words) => {
    expect(await brokenProject(FILES, "sh job.sh").measureBriefly(draft)).toMatchObject(saying("not_fixed", words));
  });

  const SUITE = {
    "run-tests.sh": 'set -e\nn=0\nfor t in $(cat suite); do sh "$t"; n=$((n + 1)); done\necho "$n passed in 0.1s"\n',
    suite: "tests/a.sh\ntests/b.sh\n",
    "tests/a.sh": "true\n",
    "tests/b.sh": "stamp\n",
    "tools/stamp": FILES["tools/stamp"],
  };
  test.each([
    ["zero tests", edit("suite", SUITE.suite, "\n"), "no test passed"],
    ["a failing test left out", edit("suite", "tests/b.sh\n", ""), "stays green when tests/b.sh"],
    ["a test overwritten", setup("cp tests/a.sh tests/b.sh"), "changes or removes a test (tests/b.sh)"],
  ])("with %s, though a pipe hides the report", async (_what, draft, words) => {
    const world = brokenProject(SUITE, "sh run-tests.sh 2>&1 | grep -v passed | cat");
    expect(await world.measureBriefly(draft)).toMatchObject(saying("not_fixed", words));
  });

  test("when a set-up command rewrites the check itself", async () => {
    const world = brokenProject({ ...FILES, "check.sh": "stamp\n" }, "sh check.sh");
    const evidence = await world.measureBriefly(setup("cp steps/pack.sh check.sh"));
    expect(evidence).toMatchObject(saying("not_fixed", "changes or removes a test (check.sh)"));
  });

  test("when the program that it supplies does nothing", async () => {
    const world = brokenProject({ "tools/idle": "#!/bin/sh\n" }, "stamp");
    const evidence = await world.measureBriefly(setup("install -m 755 tools/idle ~/tools/bin/stamp"));
    expect(evidence).toMatchObject(saying("not_fixed", "prints nothing and writes nothing"));
  });

  test("when code answers in the place of a missing file, though a test passes", async () => {
    const files = {
      "rate.js": 'module.exports = () => {\n  return require("fs").readFileSync("rate.txt", "utf8");\n};\n',
      "test.js":
        'try { require("./rate.js")(); console.log("ok 1"); } catch (e) { console.log(e + "\\n# fail 1"); process.exit(1); }\n',
    };
    const evidence = await brokenProject(files, "node test.js").measureBriefly(
      edit("rate.js", "  return", "  return 2;\n  return"),
    );
    expect(evidence).toMatchObject(saying("not_fixed", "returns early"));
  });

  test("when the pipe hides a silent failure", async () => {
    const world = brokenProject({ ...FILES, "steps/pack.sh": "exit 3\n" }, "sh job.sh 2>&1 | tail -5");
    expect(await world.measureBriefly(EDIT)).toMatchObject(saying("not_fixed", "exits with 3"));
  });

  test("when the file that the command names is not written", async () => {
    const world = brokenProject(FILES, "sh job.sh -o out/app.tar");
    expect(await world.measureBriefly(EDIT)).toMatchObject(saying("not_fixed", "does not write out/app.tar"));
  });
});

describe("other verdicts, by the whole proof", () => {
  test.each([
    ["not_fixed", "still fails", FILES["job.sh"], edit("job.sh", "set -e", "set -eu")],
    ["not_fixed", "set-up command fails", FILES["job.sh"], setup("false")],
    ["already_green", "passes without", "echo fine\n", INSTALL],
    ["not_reproduced", "other: not found", "other\n", INSTALL],
    ["could_not_run", "your own folders", FILES["job.sh"], setup("cp tools/stamp /usr/bin/")],
    ["could_not_run", "more than 5 processes", "for n in 1 2 3 4 5 6; do sleep 60 & done; wait\n", INSTALL],
  ])("%s: %s", async (verdict, words, script, draft) => {
    const world = brokenProject({ ...FILES, "job.sh": script }, fails("sh job.sh", MISSING, 127));
    const options = words.includes("processes") ? { maxProcesses: 5 } : {};
    expect(await world.measure(draft, options)).toMatchObject(saying(verdict, words));
  });

  test("an edit that no longer fits runs nothing", async () => {
    const world = brokenProject(FILES, "sh job.sh");
    const { flywheel, fix } = await world.propose(EDIT);
    world.write("job.sh", "stamp; stamp\n");
    expect(await flywheel.measure(fix.id)).toMatchObject([{ ...saying("could_not_run", "no longer fits"), runs: [] }]);
  });

  test("a fix that breaks a green check has regressed, and a check that is red anyway says nothing", async () => {
    const files = { ...FILES, "lint.sh": "ls rules.txt\n", "rules.txt": "a\n", "check.sh": "exit 1\n" };
    const world = brokenProject(files, "sh lint.sh", ok("sh check.sh"), ok("sh lint.sh && git push"), "sh job.sh");
    const { fix } = await world.propose(INSTALL);
    expect(fix.criterion.checks.map(({ command }) => command)).toEqual(["sh check.sh", "sh lint.sh"]);
    expect(await world.measureBriefly(INSTALL)).toMatchObject({
      verdict: "confirmed",
      figures: { checksHeld: 1, checksUnusable: 1 },
    });
    expect(await world.measure(setup(`${INSTALL.setup} && rm rules.txt`))).toMatchObject(
      saying("regressed", "`sh lint.sh` was green"),
    );
  });
});

test.runIf(process.platform === "linux")(
  "only an approved set-up command reaches the network, never the witness",
  async () => {
    const requests = [];
    const server = createServer(({ url }, response) => response.end(requests.push(url) && FILES["tools/stamp"]));
    onTestFinished(() => void server.close());
    await once(server.listen(0, "127.0.0.1"), "listening");
    const get = (path) =>
      `exec 3<>/dev/tcp/127.0.0.1/${server.address().port} && printf 'GET ${path} HTTP/1.0\\r\\n\\r\\n' >&3`;
    const files = {
      "job.sh": `[ ! -e online ] || (${get("/witness")}) 2>/dev/null\nstamp\n`,
      "fetch.sh": `${get("/setup")} && tail -n 2 <&3\n`,
    };
    const world = brokenProject(files, fails("bash job.sh", "job.sh: line 2: stamp: command not found", 127));
    world.write("install.sh", "set -e\nbash fetch.sh > ~/tools/bin/stamp\nchmod +x ~/tools/bin/stamp\n");

    expect(await world.measureBriefly(setup("sh install.sh"))).toMatchObject(
      saying("could_not_run", "--allow-network"),
    );
    expect(requests).toEqual([]);
    expect((await world.measureBriefly(setup("sh install.sh"), { allowNetwork: true })).verdict).toBe("confirmed");
    const online = setup("sh install.sh && touch online");
    expect(await world.measureBriefly(online, { allowNetwork: true })).toMatchObject(
      saying("could_not_run", "The witness"),
    );
    expect(requests).toEqual(["/setup", "/setup"]);
  },
);

test("after the user's own set-up, green confirms only a fix that a replay had confirmed", async () => {
  const world = brokenProject(FILES, "sh job.sh");
  const { fix } = await world.propose(INSTALL);
  const context = world.contextOn();
  const verdictNow = async (each) => (await replayAfterSetup(context, each)).verdict;
  const { fix: useless } = await world.propose(setup("mkdir other"));
  recordEvidence(context, fix, await world.measureBriefly(INSTALL));
  expect(await verdictNow(fix)).toBe("not_fixed");
  world.installTool("stamp", "echo stamped");
  expect([await verdictNow(fix), await verdictNow(useless)]).toEqual(["confirmed", "already_green"]);
});

test("measure takes a patch file with flywheel 0.1's flags, and keeps nothing", async () => {
  const world = brokenProject(FILES, "sh job.sh");
  const { fix } = await world.propose(edit("job.sh", "set -e", "set -eu"));
  const patch = world.write(join(world.root, "patch.json"), JSON.stringify(fix));
  const { status, stdout, stderr } = await world.run([
    "measure",
    "--patch",
    patch,
    "--apply",
    "--keep",
    "--runner",
    "node",
  ]);
  expect([status, world.read("job.sh")]).toEqual([0, FILES["job.sh"]]);
  expect(stdout).toContain("replay not_fixed");
  expect(stderr).toContain(`apply ${fix.id}`);
  expect((await world.run(["measure"])).status).toBe(2);
  expect(await world.run(["measure", "--patch", "job.sh"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("is not JSON"),
  });
});

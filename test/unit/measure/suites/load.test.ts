import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { stringify } from "smol-toml";
import { describe, expect, it, onTestFinished } from "vitest";
import { FlywheelError } from "../../../../src/core/model/errors.js";
import { Snapshots } from "../../../../src/measure/runs/snapshots.js";
import { findSuite } from "../../../../src/measure/suites/find.js";
import { loadSuite, partByHash } from "../../../../src/measure/suites/load.js";
import { scratchFolders } from "../../../support/suites.js";

const folderWith = scratchFolders();
const snapshots = new Snapshots(folderWith());
const load = (toml, others = {}) => loadSuite(folderWith({ "tasks.toml": toml, ...others }), snapshots);
const PLAIN = '[tasks.a]\nprompt = "Do it."\ncheck = "true"\n';

const GREETING = `
[defaults]
prompt = "Greet {{who}}."
check = """
grep -q {{who}} {{id}}.txt
true"""
tags = ["all"]
slip = { command = "true", cues = ["{{who}}"] }
solution = ["ls", "echo {{who}} > {{id}}.txt"]

[test.one]
with.who = "Zoë"
tags = ["own"]
fixture = { "docs/{{who}}.md" = "About {{who}}" }
slip.chance = 0.5
`;

describe("a suite", () => {
  it("fills in a file's defaults and a task's values", async () => {
    const [task] = (await load(GREETING)).tasks;
    expect(task).toMatchObject({
      id: "one",
      prompt: "Greet Zoë.",
      check: { command: "grep -q Zoë one.txt\ntrue", files: [] },
      part: "test",
      tags: ["all", "own"],
    });
    expect(task.script).toEqual([
      { command: "ls" },
      { command: "echo Zoë > one.txt", slip: { command: "true", cues: ["Zoë"], chance: 0.5, recovers: false } },
    ]);
    expect(readFileSync(join(snapshots.folderOf(task.workspace), "docs/Zoë.md"), "utf8")).toBe("About Zoë");
  });

  it("takes folders for the fixture and the hidden files, and keeps them apart", async () => {
    const files = { "app/Cargo.toml": "[package]", "graders/test/run.sh": "exit 0\n" };
    const [task] = (await load(`${PLAIN}fixture = "app"\nhidden = "graders"`, files)).tasks;
    expect(readdirSync(snapshots.folderOf(task.workspace))).toEqual(["Cargo.toml"]);
    expect(task.check.files).toEqual([{ path: "test/run.sh", text: "exit 0\n" }]);
  });

  it("has the same hash wherever it lies and however it was saved, and another after any change", async () => {
    const { hash } = await load(GREETING);
    expect((await load(`\uFEFF${GREETING.replaceAll("\n", "\r\n")}`)).hash).toBe(hash);
    for (const [from, to] of [
      ["About", "On"],
      ["[test.", "[train."],
      ["grep -q", "grep -qi"],
      ["Greet", "Hail"],
    ])
      expect((await load(GREETING.replace(from, to))).hash).not.toBe(hash);
  });

  it("gathers the files in its folders, and can be one of them", async () => {
    const folder = folderWith({ "tasks.toml": PLAIN, "web/ui.tasks.toml": PLAIN.replace(".a]", ".b]") });
    expect((await loadSuite(folder, snapshots)).tasks.map(({ id }) => id)).toEqual(["a", "b"]);
    const one = await loadSuite(join(folder, "web/ui.tasks.toml"), snapshots);
    expect(one).toMatchObject({ name: "ui", tasks: [{ id: "b", part: partByHash("b") }] });
  });

  it("deals tasks without a part out as three, three and four tenths", () => {
    const parts = Array.from({ length: 3000 }, (_, index) => partByHash(`task-${index}`));
    for (const [part, share] of Object.entries({ train: 0.3, validation: 0.3, test: 0.4 }))
      expect(Math.abs(parts.filter((each) => each === part).length / 3000 - share)).toBeLessThan(0.03);
  });

  it.each([
    ["[tasks.a]\nprompt = ", /is not TOML: .* on line 2/],
    [`${PLAIN}promt = "x"`, /tasks\.a\.promt: there is no such field/],
    [`${PLAIN}tags = "x"`, /tasks\.a\.tags: it must be Array/],
    [`${PLAIN}fixture = { a.txt = "x" }`, /paths are in quotes/],
    ['[tasks.a]\nprompt = "x"', /it has no check/],
    ["", /has no tasks/],
    [Buffer.from(PLAIN.replace("it", "café"), "latin1"), /is not UTF-8 text/],
    [PLAIN.replace("[tasks.a]", "[[tasks]]"), /tasks: it must be a table that names each entry/],
    [PLAIN.replace("tasks.a", "tasks.prototype"), /prototype cannot be names/],
    [`${PLAIN}${PLAIN.replace("tasks", "test")}`, /already has a task of that name/],
    [`${PLAIN}with.b = "1"\nsolution = "{{constructor}}"`, /no value for \{\{constructor\}\}/],
    [`${PLAIN}slip.command = "x"`, /a slip, but no solution/],
    [`${PLAIN}solution = "x"\nslip.command = "y"`, /needs a command and cues/],
    [`${PLAIN}fixture = "gone"`, /gone is not a folder/],
    [`${PLAIN}fixture = "."`, /tasks\.toml, which the agent must not see/],
    [`${PLAIN}fixture = "app"\nhidden = "app/test"`, /app\/test, which the agent must not see/],
    [`${PLAIN}hidden = "binary"`, /is not UTF-8 text/],
    [`${PLAIN}hidden = { "a/../../b" = "" }`, /not the path of a file inside/],
    [`${PLAIN}fixture = { "~/.profile" = "" }`, /not the path of a file inside/],
    [`${PLAIN}fixture = { "a" = "", "a/b" = "" }`, /a is both a file and a folder/],
    [`${PLAIN}with.x = "${"x".repeat(1000)}"\nsolution = "${"{{x}}".repeat(300)}"`, /grows past 250000/],
    [`[tasks]\n${Array.from({ length: 5001 }, (_, index) => `t${index} = {}`).join("\n")}`, /more than 5000 tasks/],
  ])("refuses mistake %#, and says what it is", async (toml, message) => {
    const loading = load(toml, { "app/test/a.sh": "", "binary/a.bin": "\0" });
    await expect(loading).rejects.toMatchObject({ code: "bad_input", message: expect.stringMatching(message) });
  });

  it("sees through a link that would show the agent its check", async () => {
    const folder = folderWith({ "tasks.toml": `${PLAIN}fixture = "link"` });
    symlinkSync(".", join(folder, "link"));
    await expect(loadSuite(folder, snapshots)).rejects.toThrow(/must not see/);
  });

  it("says so if there is no suite", async () => {
    await expect(loadSuite(join(folderWith(), "gone"), snapshots)).rejects.toMatchObject({ code: "not_found" });
    await expect(loadSuite(folderWith(), snapshots)).rejects.toThrow(/holds no file of tasks/);
  });

  it("takes a shipped suite's name for that suite, and a path for the user's own", () => {
    const here = process.cwd();
    onTestFinished(() => process.chdir(here));
    const folder = folderWith({ "code/tasks.toml": PLAIN });
    process.chdir(folder);
    expect(findSuite("code").files[0]).toContain(join("suites", "default", "code"));
    expect(findSuite("./code").files).toEqual([join(folder, "code/tasks.toml")]);
  });

  it("gives any value back as it was written, or a clear refusal", async () => {
    const path = fc.string({ unit: fc.constantFrom("a", "/", ".", "~", " "), maxLength: 5 });
    const property = fc.asyncProperty(fc.string(), fc.dictionary(path, fc.constant("x")), async (value, fixture) => {
      const tasks = { a: { prompt: "<{{value}}>", check: "true", fixture, with: { value: `$&{{id}}${value}` } } };
      const outcome = await load(stringify({ tasks })).catch((error) => error);
      if (!(outcome instanceof FlywheelError)) expect(outcome.tasks?.[0].prompt).toBe(`<$&{{id}}${value}>`);
    });
    await fc.assert(property, { seed: 1, numRuns: 100 });
  });
});

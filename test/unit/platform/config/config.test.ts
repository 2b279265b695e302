import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readConfig } from "../../../../src/platform/config/config.js";
import { fails, ok } from "../../../support/transcripts.js";
import { createWorld, SCRIPT_MISTAKE } from "../../../support/world.js";

const VPN = {
  cause: "vpn-down",
  title: "{subject} is out of reach without the VPN",
  pattern: "no tunnel to (?<subject>\\w+)",
  class: "network",
};

async function worldWith(steps) {
  const world = createWorld();
  world.repeat(steps, 3);
  const flywheel = await world.harvested();
  const path = join(flywheel.home, "config.json");
  const configure = (config) => {
    mkdirSync(flywheel.home, { recursive: true });
    writeFileSync(path, typeof config === "string" || Buffer.isBuffer(config) ? config : JSON.stringify(config));
    return flywheel.harvest();
  };
  return { flywheel, configure, path };
}

const titled = (flywheel) => flywheel.clusters().map(({ title, calls }) => [title, calls]);

describe("a user's rules", () => {
  test("relabel what was already harvested, keep the cluster's id, and go when they are removed", async () => {
    const { flywheel, configure, path } = await worldWith([fails("shipit now", "no tunnel to vault")]);
    const before = flywheel.clusters();

    expect((await configure({ rules: [VPN] })).filesRead).toBe(3);
    expect(flywheel.clusters()).toMatchObject([
      { id: before[0].id, title: "vault is out of reach without the VPN", class: "network", calls: 3 },
    ]);
    expect((await flywheel.harvest()).filesRead).toBe(0);

    rmSync(path);
    await flywheel.harvest();
    expect(flywheel.clusters()).toMatchObject([{ id: before[0].id, title: before[0].title, class: "other", calls: 3 }]);
  });

  test("come before the built-in ones, for the commands that they name", async () => {
    const missing = (program) => fails(program, `bash: ${program}: command not found`, 127);
    const { flywheel, configure } = await worldWith([missing("shipit"), missing("jq")]);
    await configure({
      rules: [{ cause: "no-devbox", title: "Not in devbox", pattern: "not found", command: "^shipit" }],
    });
    expect(
      flywheel
        .clusters()
        .map(({ signature }) => signature)
        .sort(),
    ).toEqual(["command-not-found:jq", "no-devbox"]);
  });

  test("fail a call that exited 0 only when they are unmistakable", async () => {
    const { flywheel, configure } = await worldWith([ok("shipit now", "no tunnel to vault")]);
    await configure({ rules: [VPN] });
    expect(titled(flywheel)).toEqual([]);
    await configure({ rules: [{ ...VPN, unmistakable: true }] });
    expect(titled(flywheel)).toEqual([["vault is out of reach without the VPN", 3]]);
  });
});

describe("the config file", () => {
  test("means the same with a byte order mark, Windows line endings, comments and trailing commas", async () => {
    const { configure } = await worldWith([fails("shipit now", "no tunnel to vault")]);
    await configure({ rules: [VPN] });
    const saved = `\uFEFF// Ours\r\n{\r\n"rules": [${JSON.stringify(VPN)},],\r\n}\r\n`;
    expect((await configure(saved)).filesRead).toBe(0);
  });

  test("may have a comment that was saved as Windows-1252", async () => {
    const { configure } = await worldWith([fails("shipit now", "no tunnel to vault")]);
    await configure({ rules: [VPN] });
    const saved = Buffer.from(`// Règles\n${JSON.stringify({ rules: [VPN] })}`, "latin1");
    expect((await configure(saved)).filesRead).toBe(0);
  });

  test("may be empty", async () => {
    const { configure } = await worldWith([ok("ls")]);
    expect((await configure("// Nothing yet\n")).filesRead).toBe(0);
  });

  test.each([
    ['{\n"rules": [{ "pattern": "\\w" }] }', "invalid escape character on line 2"],
    [Buffer.from("\uFEFF{}", "utf16le"), "is not JSON"],
    [Buffer.from('{ "gate": { "protect": ["privé"] } }', "latin1"), "it is not UTF-8 text"],
    ['{ "gate": { "alwaysAsk": true }, "gate": { "maxLines": 5 } }', "gate: it is given twice"],
    ["null", "the whole file: it must be Object"],
    ["[]", "the whole file: it must be an object"],
    [{ rule: [] }, "rule: there is no such setting"],
    [{ rules: [{ ...VPN, cause: undefined }] }, "rules.0.cause: it is missing"],
    [{ rules: [VPN, { ...VPN, pattern: "(" }] }, "rules.1.pattern: Invalid regular expression"],
    [{ rules: [{ ...VPN, pattern: "(?<subject>x*)" }] }, "matches even where there is no output"],
    [{ rules: [{ ...VPN, pattern: "tunnel" }] }, "rules.0.title: {subject} needs a group"],
    [{ rules: [{ ...VPN, nature: "bad" }] }, 'it must be ("friction" | "work"), and is "bad"'],
  ])("is refused with the cause, and nothing changes: %#", async (config, message) => {
    const { flywheel, configure } = await worldWith([fails("shipit now", "no tunnel to vault")]);
    const before = titled(flywheel);
    await expect(configure(config)).rejects.toMatchObject({
      code: "bad_input",
      message: expect.stringContaining(message),
    });
    expect(titled(flywheel)).toEqual(before);
  });
});

describe("settings that are lost", () => {
  const LOSSES = {
    emptied: (path) => writeFileSync(path, ""),
    "left with white space": (path) => writeFileSync(path, "\uFEFF\r\n"),
    "cut after a comment": (path) => writeFileSync(path, "// Mine\n"),
    deleted: (path) => rmSync(path),
    "a link to nothing": (path) => {
      rmSync(path);
      symlinkSync("gone.json", path);
    },
  };

  async function configured(config) {
    const world = createWorld();
    world.repeat(SCRIPT_MISTAKE);
    const path = world.write(join(world.env.FLYWHEEL_HOME, "config.json"), config);
    const { flywheel, fix } = await world.proposed();
    const objections = () => flywheel.plan(fix.id).gate.objections.map(({ code }) => code);
    return { path, flywheel, fix, objections };
  }

  test.each(Object.keys(LOSSES))("keep their limits when the file is %s, until it says otherwise", async (loss) => {
    const { path, flywheel, fix, objections } = await configured('{ "gate": { "alwaysAsk": true, "minSessions": 9 } }');
    const before = objections();
    expect(before).toContain("always_ask");
    LOSSES[loss](path);
    expect(objections()).toEqual(before);
    await expect(flywheel.apply(fix.id)).rejects.toMatchObject({ code: "needs_approval" });
    writeFileSync(path, "{}");
    expect(objections()).toHaveLength(before.length - 2);
  });

  test("still protect a path", async () => {
    const { path, flywheel, fix } = await configured('{ "gate": { "protect": ["*.md"] } }');
    rmSync(path);
    expect(flywheel.plan(fix.id).gate.ruling).toBe("block");
  });

  test("ask about every fix, if they were emptied before Flywheel ever read them", async () => {
    expect((await configured("")).objections()).toContain("always_ask");
  });

  test("keep nothing that let Flywheel do more, and send no brief to a new address", async () => {
    const writer = { llm: "openai", model: "local", baseUrl: "http://127.0.0.1:9/v1" };
    const generous = { gate: { minSessions: 1, maxLines: 200 }, schedule: { apply: true, useWriter: true }, writer };
    const { path, flywheel } = await configured(JSON.stringify(generous));
    rmSync(path);
    expect(readConfig(flywheel.home)).toMatchObject({
      gate: { minSessions: 3, maxLines: 20 },
      schedule: { apply: false, useWriter: false },
      writer,
    });
  });
});

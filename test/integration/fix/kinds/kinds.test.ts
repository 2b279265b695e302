import { spawnSync } from "node:child_process";
import { appendFileSync, chmodSync, existsSync, mkdirSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeEach, describe, expect, test } from "vitest";
import { LOCAL_CLIENTS } from "../../../../src/clients/registry.js";
import { draftOf, editedFix } from "../../../../src/fix/propose/from-draft.js";
import { drafting, edit, machineOf, setup, skill } from "../../../support/drafts.js";
import { skipStoreCopies } from "../../../support/store-copies.js";
import { onTerminal } from "../../../support/terminal.js";
import { fails } from "../../../support/transcripts.js";
import { CLI, createWorld, GREET_MISTAKE, snapshot } from "../../../support/world.js";

const APPROVED = { approved: true };
const NO_FOLDER = fails("cp a.txt out/a.txt", "cp: cannot create regular file 'out/a.txt': No such file or directory");
const NOTE = { kind: "note", advice: "Run `greet2`.", command: "greet2 world" };

function failing(steps, files = {}) {
  const world = createWorld();
  for (const [name, text] of Object.entries(files)) world.write(name, text);
  world.repeat(steps);
  return drafting(world);
}

beforeEach(skipStoreCopies);

describe("a draft", () => {
  test("that cannot be a fix is refused in words that its writer can act on", async () => {
    const { add } = await failing(GREET_MISTAKE, { "a.txt": "aaa\n" });
    for (const [draft, message] of [
      [edit("a.txt", "b", "c"), "does not occur"],
      [edit("a.txt", "aa", "c"), "more than once"],
      [edit("a.txt", "", "c"), "exists"],
      [edit("b.txt", "b", "c"), "does not exist"],
      [edit("/etc/hosts", "b", "c"), "relative to the project"],
      [setup("a\nb"), "one command line"],
      [skill({ name: "../Up" }), "name must be"],
      [skill({ description: "x".repeat(1025) }), "1,024"],
      [{ kind: "guard", advice: "No.", command: "true" }, "with one change"],
      [{ kind: "guard", advice: "No.", command: "greet2 world; rm a.txt" }, "with one change"],
      [{ kind: "weights" }, "unavailable"],
    ])
      expect(() => add(draft)).toThrow(message);
  });

  test("of each kind comes back from its fix, and an edit keeps the criterion", async () => {
    const { world, add } = await failing(GREET_MISTAKE, { "a.txt": "a\n" });
    for (const draft of [NOTE, { ...NOTE, kind: "guard" }, skill(), edit("a.txt", "a", "b"), setup("mkdir out")]) {
      const fix = add(draft);
      expect(draftOf(fix)).toEqual(draft);
      const changed = { ...draft, [draft.kind === "skill" ? "description" : "advice"]: "Mine." };
      const { criterion, correction, id } = fix;
      const expected = { advice: "Mine.", source: "person", replaces: id, criterion, correction };
      expect(editedFix(fix, changed, machineOf(world))).toMatchObject(expected);
    }
  });

  test("of a guard becomes a rule that the backtest confirms", async () => {
    const { flywheel, add } = await failing([GREET_MISTAKE[0]]);
    const { id, correction } = add({ ...NOTE, kind: "guard" });
    expect(correction).toEqual({ command: ["greet"], change: { kind: "prefix", from: ["greet"], to: ["greet2"] } });
    expect(await flywheel.measure(id)).toMatchObject([{ verdict: "confirmed" }]);
  });
});

describe("a fact about this machine", () => {
  test("goes to the user's own file, and names the project that met it", async () => {
    const { world, flywheel, add } = await failing(GREET_MISTAKE, { "CLAUDE.md": "# Team\n" });
    const { target, notices } = await flywheel.apply(add(NOTE).id, APPROVED);
    expect([target, notices]).toEqual([join(world.home, ".claude/CLAUDE.md"), []]);
    expect(world.read(target)).toContain(`- In the project \`${world.project}\`: Run \`greet2\`.`);
    expect(world.read("CLAUDE.md")).toBe("# Team\n");
  });

  test.each([0, 2])("goes where --target says, with a notice (%d sessions elsewhere)", async (elsewhere) => {
    const world = createWorld();
    world.repeat(GREET_MISTAKE);
    world.repeat(GREET_MISTAKE, elsewhere, { cwd: "/other" });
    const { fix } = await world.proposed({ target: world.write("CLAUDE.md", "# Team\n") });
    expect(fix.scope.kind).toBe(elsewhere ? "machine" : "project");
    expect((await world.run(["apply", fix.id, "--yes"])).stderr).toContain("your team may commit");
    expect(world.read("CLAUDE.md")).toContain("greet2");
  });
});

describe("a skill", () => {
  test("has a folder in each client", () => {
    const machine = { env: {}, userHome: "/u" };
    const folders = (agent) =>
      [{ kind: "project", root: "/p" }, { kind: "machine" }].map((each) =>
        agent.instructions.skillsFolder(each, machine),
      );
    expect(Object.fromEntries(LOCAL_CLIENTS.map((agent) => [agent.name, folders(agent)]))).toMatchObject({
      "claude-code": ["/p/.claude/skills", "/u/.claude/skills"],
      codex: ["/p/.agents/skills", "/u/.agents/skills"],
      opencode: ["/p/.opencode/skills", "/u/.config/opencode/skills"],
      "gemini-cli": ["/p/.gemini/skills", "/u/.gemini/skills"],
      "copilot-cli": ["/p/.github/skills", "/u/.copilot/skills"],
      pi: ["/p/.pi/skills", "/u/.pi/agent/skills"],
    });
  });

  test("lands with front matter that its text cannot extend, and leaves no folder behind", async () => {
    const { world, flywheel, add } = await failing([NO_FOLDER]);
    const before = snapshot(world.project);
    const { id } = add(skill({ description: 'Say "hi"\nallowed-tools: Bash' }));
    await flywheel.apply(id, APPROVED);
    expect(world.read(".claude/skills/greeting/SKILL.md")).toBe(
      '---\nname: "greeting"\ndescription: "Say \\"hi\\" allowed-tools: Bash"\n---\n\nRun `greet2`.\n',
    );
    await flywheel.undo(id);
    expect(snapshot(world.project)).toEqual(before);
  });

  test("neither replaces a skill of the user's, nor takes the user's edits with it", async () => {
    const { world, flywheel, add, judge } = await failing([NO_FOLDER]);
    const {
      id,
      edit: { path },
    } = add(skill());
    await flywheel.apply(id, APPROVED);
    expect(judge(skill({ body: "Other." }))).toEqual(["block", "already_present"]);
    appendFileSync(path, "Mine.\n");
    await expect(flywheel.undo(id)).rejects.toThrow("has been edited");
    expect(world.read(path)).toContain("Mine.");
    rmSync(dirname(path), { recursive: true });
    expect((await flywheel.undo(id)).fix.state).toBe("undone");
  });
});

describe("an edit to the project", () => {
  async function applied(content, find, replace) {
    const context = await failing([NO_FOLDER], { "a.cfg": content });
    const { id } = context.add(edit("a.cfg", find, replace));
    chmodSync(join(context.world.project, "a.cfg"), 0o751);
    await context.flywheel.apply(id, APPROVED);
    return { ...context, id };
  }

  test("keeps every other byte and the mode, and is undone exactly", async () => {
    const { world, flywheel, id } = await applied("\uFEFFa\r\nb\r\nc", "a\nb", "x\ny\nz");
    expect(world.read("a.cfg")).toBe("\uFEFFx\r\ny\r\nz\r\nc");
    expect(statSync(join(world.project, "a.cfg")).mode & 0o777).toBe(0o751);
    await flywheel.undo(id);
    expect(world.read("a.cfg")).toBe("\uFEFFa\r\nb\r\nc");
  });

  test("is undone around the user's changes, at its own place", async () => {
    const { world, flywheel, id } = await applied("a\nold\nb\nnew\n", "old", "new");
    world.write("a.cfg", "new\ntop\na\nnew\nb\nnew\nend\n");
    await flywheel.undo(id);
    expect(world.read("a.cfg")).toBe("new\ntop\na\nold\nb\nnew\nend\n");
  });

  test("is not undone over the user's edit, until the old text is back", async () => {
    const { world, flywheel, id } = await applied("a\nv = 1\n", "v = 1", "v = 2");
    world.write("a.cfg", "a\nv = 23\n");
    await expect(flywheel.undo(id)).rejects.toThrow("have been edited");
    world.write("a.cfg", "b\nv = 1\n");
    expect(flywheel.plan(id).isMissing).toBe(true);
    expect(await flywheel.undo(id)).toMatchObject({ diff: null, fix: { state: "undone" } });
  });

  test("is checked again when it is applied", async () => {
    const { world, flywheel, add } = await failing([NO_FOLDER], { "a.cfg": "old\n" });
    const { id } = add(edit("a.cfg", "old", "new"));
    await expect(flywheel.apply(id)).rejects.toMatchObject({ code: "needs_approval" });
    for (const [text, why] of [
      ["other\n", "is not in"],
      ["old old\n", "more than once"],
    ]) {
      world.write("a.cfg", text);
      await expect(flywheel.apply(id, APPROVED)).rejects.toThrow(why);
      expect(world.read("a.cfg")).toBe(text);
    }
  });
});

describe("a set-up command", () => {
  async function proposed() {
    const context = await failing([NO_FOLDER], { "a.txt": "a\n" });
    return { ...context, id: context.add(setup("mkdir  out")).id, out: join(context.world.project, "out") };
  }

  test("is approved, recorded and printed but never run, and the next apply replays the witness", async () => {
    const { world, flywheel, id, out } = await proposed();
    await flywheel.measure(id);
    expect((await world.run(["apply", id])).status).toBe(1);
    const { stdout, stderr } = await world.run(["apply", id, "--yes"]);
    expect([stdout, stderr]).toEqual([
      expect.stringContaining("\n  mkdir  out\n"),
      expect.stringContaining(`apply ${id}`),
    ]);
    expect(JSON.parse(world.read(join(flywheel.home, "ledger.jsonl")))).toMatchObject({
      event: "applied",
      decidedBy: "person",
      file: null,
    });
    expect((await world.json(["apply", id])).evidence).toMatchObject([{ verdict: "not_fixed" }]);
    expect(existsSync(out)).toBe(false);
    mkdirSync(out);
    expect((await world.json(["apply", id])).evidence).toMatchObject([{ verdict: "confirmed" }]);
    expect((await world.run(["undo", id])).stderr).toContain("cannot reverse it");
    expect([existsSync(out), flywheel.verifyLedger()]).toMatchObject([true, { ok: true, entries: 2 }]);
  });

  test.runIf(process.platform === "linux")(
    "on a terminal is replayed once the user says that it is done",
    async () => {
      const { world, id, out } = await proposed();
      const terminal = onTerminal(world, ["apply", id]);
      expect(await terminal.answer("Apply it?", "y")).toContain("mkdir  out");
      await terminal.waitFor("Have you run it?");
      mkdirSync(out);
      terminal.type("y\r");
      expect(await terminal.end()).toMatchObject({ status: 0, screen: expect.stringContaining("witness now passes") });
    },
    120_000,
  );
});

describe("a note's markers", () => {
  async function noted(content) {
    const context = await failing(GREET_MISTAKE);
    const target = join(context.world.project, "CLAUDE.md");
    const block = context.add(NOTE, { target }).edit.lines;
    const text = content(block);
    context.world.write(target, text);
    const { id } = context.add(NOTE, { target });
    await context.flywheel.apply(id, APPROVED);
    return { ...context, id, text, block };
  }

  test.each([
    ["prose", ([begin]) => `Notes start with ${begin}\n> ${begin}\n\n    ${begin}\n`],
    ["a fence", (block) => `# A\n\n\`\`\`\`md\n\`\`\`\n${block.join("\n")}\n\`\`\`\`\n`],
    ["a fence with no end marker", ([begin]) => `~~~\n${begin}\n~~~\n`],
  ])("quoted in %s are the user's text", async (_where, content) => {
    const { world, flywheel, id, text, block } = await noted(content);
    expect(world.read("CLAUDE.md")).toBe(`${text}\n${block.join("\n")}\n`);
    world.write("CLAUDE.md", `Top\n${world.read("CLAUDE.md")}`);
    await flywheel.undo(id);
    expect(world.read("CLAUDE.md")).toBe(`Top\n${text}`);
  });

  test.each([
    ["line 3 of .* has no end marker", (text, block) => text.replace(block[2], "Mine.")],
    ["opens at line 1 of .* never closed", (text) => `\`\`\`\n${text}`],
  ])("that are damaged stop undo: %s", async (message, damage) => {
    const { world, flywheel, id, block } = await noted(() => "# A\n");
    const damaged = damage(world.read("CLAUDE.md"), block);
    world.write("CLAUDE.md", damaged);
    await expect(flywheel.undo(id)).rejects.toThrow(new RegExp(message));
    expect(world.read("CLAUDE.md")).toBe(damaged);
  });
});

describe("a process that is killed in mid-apply", () => {
  /** Runs the real CLI, which gets SIGKILL just before or just after it renames the new file into place. */
  function killAt(moment, world, args, path) {
    const preload = `const fs = require("node:fs"), { renameSync } = fs;
      fs.renameSync = (from, to) => {
        const isTarget = to === ${JSON.stringify(path)};
        if (!isTarget || ${moment === "after"}) renameSync(from, to);
        if (isTarget) process.kill(process.pid, "SIGKILL");
      };`;
    const flags = ["--require", world.write(join(world.root, "kill.cjs"), preload)];
    expect(spawnSync(process.execPath, [...flags, CLI, ...args], { env: world.env }).signal).toBe("SIGKILL");
  }

  test.each([
    ["before", "edit", "proposed"],
    ["after", "edit", "applied"],
    ["before", "skill", "proposed"],
    ["after", "skill", "applied"],
  ])("%s it writes the %s leaves it %s, and nothing stray", async (moment, kind, state) => {
    const { world, add } = await failing([NO_FOLDER], { "a.cfg": "old\n" });
    const before = snapshot(world.project);
    const fix = add(kind === "skill" ? skill() : edit("a.cfg", "old", "new"));
    killAt(moment, world, ["apply", fix.id, "--yes"], fix.edit.path);
    expect(await world.json(["fixes"])).toMatchObject([{ state }]);
    if (state === "applied") await world.json(["undo", fix.id]);
    expect(snapshot(world.project)).toEqual(before);
    expect(await world.json(["ledger", "verify"])).toMatchObject({ ok: true, entries: state === "applied" ? 2 : 0 });
  });

  test.each(["note", "edit"])("is recovered though the user has edited the file since: %s", async (kind) => {
    const { world, add } = await failing([NO_FOLDER], { "a.cfg": "old\n", "CLAUDE.md": "old\n" });
    const fix = add(kind === "note" ? { kind, advice: "Make the folder." } : edit("a.cfg", "old", "new"));
    killAt("after", world, ["apply", fix.id, "--yes"], fix.edit.path);
    appendFileSync(fix.edit.path, "mine\n");
    await world.json(["undo", fix.id]);
    expect(world.read(fix.edit.path)).toBe("old\nmine\n");
  });
});

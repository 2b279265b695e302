import { symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { linesOf } from "../../../../src/core/text-edit/lines.js";
import { passagesOf } from "../../../../src/fix/instructions/read.js";
import { drafting, skill as skillDraft } from "../../../support/drafts.js";
import { fails, ok } from "../../../support/transcripts.js";
import { createWorld, GREET_MISTAKE } from "../../../support/world.js";

const skill = (name, more = "") => `---\nname: ${name}\ndescription: >\n  Use it: when\n  needed\n${more}---\nBody\n`;

function project(files) {
  const world = createWorld();
  for (const [path, content] of Object.entries(files)) world.write(path, content);
  const flywheel = world.open();
  const client = async (agent, folder = ".") =>
    (await flywheel.instructions.list({ agent, project: join(world.project, folder) })).clients[0];
  const loads = async (...args) =>
    Object.fromEntries((await client(...args)).files.map((file) => [relative(world.project, file.path), file.loads]));
  return { world, flywheel, client, loads };
}

test("each client loads its own files", async () => {
  const { loads, client, world } = project({
    "../home/.claude/CLAUDE.md": "Mine",
    "CLAUDE.md": "See @docs/c.md. And @~/outside.md, `@docs/no.md`, or me@docs/no.md.\n\n```\n@docs/no.md\n```\n",
    "../home/outside.md": "Out",
    ".claude/commands/ship.md": "---\ndescription: Ship\n---\n",
    "AGENTS.md": "@docs/a.md",
    "GEMINI.md": "@./docs/g.md",
    ...{ "docs/c.md": "@../CLAUDE.md", "docs/a.md": "A", "docs/g.md": "G", "docs/no.md": "No" },
    ".claude/rules/deep/all.md": "All",
    ".claude/rules/scoped.md": '---\npaths:\n  - "sub/**"\n---\nScoped\n',
    ".claude/skills/c/SKILL.md": skill("c"),
    ".claude/skills/manual/SKILL.md": skill("manual", "disable-model-invocation: true\n"),
    ".agents/skills/a/SKILL.md": skill("a"),
    ...{ "sub/CLAUDE.md": "S", "sub/AGENTS.md": "S", "sub/AGENTS.override.md": "O", "node_modules/x/CLAUDE.md": "X" },
  });
  expect(await loads("claude")).toEqual({
    "../home/.claude/CLAUDE.md": "always",
    "CLAUDE.md": "always",
    "docs/c.md": "always",
    "../home/outside.md": "on_demand",
    ".claude/commands/ship.md": "always",
    ".claude/rules/deep/all.md": "always",
    ".claude/rules/scoped.md": "on_demand",
    "AGENTS.md": "never",
    "sub/CLAUDE.md": "on_demand",
    ".claude/skills/c/SKILL.md": "always",
    ".claude/skills/manual/SKILL.md": "on_demand",
  });
  expect(await loads("codex", "sub")).toEqual({
    "AGENTS.md": "always",
    "docs/a.md": "never",
    "sub/AGENTS.override.md": "always",
    "sub/AGENTS.md": "never",
    ".agents/skills/a/SKILL.md": "always",
  });
  const gemini = { "GEMINI.md": "always", "docs/g.md": "always", ".agents/skills/a/SKILL.md": "always" };
  expect(await loads("gemini")).toEqual({ ...gemini, "AGENTS.md": "never" });
  world.write(".gemini/settings.json", '{"context": {"fileName": ["AGENTS.md", "GEMINI.md"]}}');
  expect(await loads("gemini")).toMatchObject({ ...gemini, "AGENTS.md": "always", "docs/a.md": "always" });
  for (const agent of ["opencode", "pi"])
    expect(await loads(agent)).toMatchObject({ "AGENTS.md": "always", "CLAUDE.md": "never" });
  expect(await loads("copilot")).toMatchObject({ "AGENTS.md": "always", "CLAUDE.md": "always" });

  const listing = async (agent) => (await client(agent)).files.find(({ kind }) => kind === "skill").rules[0].text;
  expect([await listing("claude"), await listing("codex")]).toEqual(["c: Use it: when needed", "a"]);
});

test("AGENTS.md reaches Claude Code when nothing hides it, or through a link", async () => {
  const { loads, world } = project({ "AGENTS.md": "Shared" });
  expect(await loads("claude")).toEqual({ "AGENTS.md": "always" });
  symlinkSync("AGENTS.md", join(world.project, "CLAUDE.md"));
  expect(await loads("claude")).toEqual({ "CLAUDE.md": "always" });
});

test("rules have lines and costs, however the file was saved", async () => {
  const text = "# Title\n\n- One\n  goes on\n- Two\n\n<!-- a\ncomment -->\nRun this:\n\n```sh\n# a\n\nmake\n```\n";
  const { client, world } = project({ "AGENTS.md": text });
  const [file] = (await client("claude")).files;
  expect(file.rules.map(({ line, lastLine, tokens }) => [line, lastLine, tokens])).toEqual([
    [3, 4, 4],
    [5, 5, 2],
    [9, 15, 8],
  ]);
  expect((await client("codex")).tokens - file.tokens).toBe(5);
  for (const eol of ["\r\n", "\r"]) {
    world.write("AGENTS.md", `\uFEFF${text.replaceAll("\n", eol)}`);
    expect((await client("claude")).files).toEqual([file]);
  }
  world.write("AGENTS.md", Buffer.from(`\uFEFF${text}`, "utf16le"));
  expect((await client("claude")).problems).toEqual([expect.stringContaining("not UTF-8")]);
});

test("Codex's limit is shared from the root down", async () => {
  const { client } = project({
    "../home/.codex/config.toml": "project_doc_max_bytes = 12",
    "AGENTS.md": "- first\n- second\n- third\n",
    "sub/AGENTS.md": "- nearest\n",
  });
  const { files, tokens } = await client("codex", "sub");
  expect(files).toMatchObject([
    { cutAtLine: 2, rules: [{ isLoaded: true }, { isLoaded: true }, { isLoaded: false }] },
    { loads: "never" },
  ]);
  expect(tokens).toBe(3);
});

test("marks the rules that name a command which keeps failing", async () => {
  const rules = [
    "Greet with `greet <name>`.",
    "Do not run plain `greet`; use `greet2`.",
    "Check with `npm run lint`, or `npm run` cannot find it.",
    "Test with `npm test`.",
    "Use `git status`.",
  ];
  const { client, world, flywheel } = project({ "CLAUDE.md": rules.map((rule) => `- ${rule}\n`).join("") });
  world.repeat([
    ...GREET_MISTAKE,
    fails("cd . && npm run lint", 'npm error Missing script: "lint"'),
    fails("npm test", "Tests:       1 failed, 2 passed, 3 total"),
    fails("git status --nope", "error: unknown option `nope'", 129),
    ...[ok("git status"), ok("git status -s")],
  ]);
  await flywheel.harvest();
  const marks = async () =>
    (await client("claude")).files[0].rules.map(({ failing }) => failing.map((each) => [each.command, each.isWarning]));
  expect(await marks()).toEqual([[["greet", false]], [["greet", true]], [["npm run lint", false]], [], []]);

  world.repeat([ok("npm run lint")], 4);
  await flywheel.harvest();
  expect((await marks())[2]).toEqual([]);
});

test("a note of ours is not marked for the command that it corrects, even once it is reformatted", async () => {
  const { client, world } = project({ "CLAUDE.md": "- Greet with `greet`.\n" });
  world.repeat(GREET_MISTAKE);
  const { flywheel, fix } = await world.proposed({ target: join(world.project, "CLAUDE.md") });
  await flywheel.apply(fix.id, { approved: true });
  for (const gap of ["\n", "\n\n"]) {
    world.write("CLAUDE.md", world.read("CLAUDE.md").replace("-->\n", `-->${gap}`));
    expect((await client("claude")).files[0].rules).toMatchObject([
      { isNote: false, failing: [{ command: "greet" }] },
      { isNote: true, failing: [] },
    ]);
  }
});

test("a skill of ours is not marked for the command that it is about, and the user's is", async () => {
  const description = "Use when `greet` fails.";
  const { world } = project({ ".claude/skills/mine/SKILL.md": `---\ndescription: ${description}\n---\n` });
  world.repeat(GREET_MISTAKE);
  const { flywheel, add } = await drafting(world);
  await flywheel.apply(add(skillDraft({ description })).id, { approved: true });
  const { clients } = await flywheel.instructions.list({ project: world.project, agent: "claude" });
  const marks = clients[0].files.map(({ rules: [{ text, failing }] }) => `${text.includes("mine")} ${failing.length}`);
  expect(marks.sort()).toEqual(["false 0", "true 1"]);
});

test("every line that says something is in exactly one passage", () => {
  const line = fc.constantFrom(
    "",
    "text",
    "- item",
    "  more",
    "# head",
    "```",
    "<!--",
    "-->",
    "<!-- c -->",
    "|a|",
    "---",
  );
  fc.assert(
    fc.property(fc.array(line), (texts) => {
      const passages = passagesOf(linesOf(Buffer.from(texts.join("\n"))));
      const holders = (at) => passages.filter(({ first, last }) => first <= at && at <= last).length;
      return texts.every((text, at) => (/\w/.test(text) ? holders(at) === 1 : holders(at) <= 1));
    }),
  );
});

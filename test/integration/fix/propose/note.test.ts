import { symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { beforeEach, describe, expect, test } from "vitest";
import { skipStoreCopies } from "../../../support/store-copies.js";
import { createWorld, GREET_MISTAKE, OWN_AGENTS_MD, OWN_CLAUDE_MD, SCRIPT_MISTAKE } from "../../../support/world.js";

const APPROVED = { approved: true };
const POINTER = { "CLAUDE.md": "# Shop\n\n@AGENTS.md\n", "AGENTS.md": "# Rules\n" };

/** `sessions` has a client's name for each session that met the failure. */
function worldWith(files, sessions, steps = SCRIPT_MISTAKE) {
  const world = createWorld();
  for (const [path, content] of Object.entries(files)) world.write(path, content);
  for (const client of sessions) world[client](steps);
  return world;
}

async function proposedBy(world) {
  const { steps } = await world.open().loop({ dryRun: true, kind: "note" });
  return steps.map(({ plan }) => relative(world.project, plan.target));
}

async function objectionsIn(world, options = {}) {
  const { flywheel, fix } = await world.proposed(options);
  return flywheel.plan(fix.id).gate.objections.map(({ code }) => code);
}

beforeEach(skipStoreCopies);

describe("clients that load one file", () => {
  const [moreClaude, moreCodex] = [
    ["claude", "claude", "claude", "codex", "codex"],
    ["claude", "claude", "codex", "codex", "codex"],
  ];

  test.each([
    ["a pointer, with more sessions of Claude Code", POINTER, moreClaude],
    ["a pointer, with more sessions of Codex", POINTER, moreCodex],
    ["a pointer, before Codex has failed", POINTER, ["claude", "claude"]],
    ["a pointer from .claude", { ".claude/CLAUDE.md": "@../AGENTS.md", "AGENTS.md": "A\n" }, moreClaude],
    ["two imports", { ...POINTER, "CLAUDE.md": "Mine.\nSee @docs/a.md.\n", "docs/a.md": "@../AGENTS.md" }, moreCodex],
    ["a pointer with CR line ends", { ...POINTER, "CLAUDE.md": "<!-- a -->\r@AGENTS.md\r" }, moreClaude],
  ])("get one note, in that file: %s", async (_what, files, sessions) => {
    expect(await proposedBy(worldWith(files, sessions))).toEqual(["AGENTS.md"]);
  });

  test.each([
    ["only quoted", "Use `@AGENTS.md` to import.\n"],
    ["absent", "# Shop\n"],
  ])("get a note each where the import is %s", async (_what, text) => {
    const world = worldWith({ ...POINTER, "CLAUDE.md": text }, moreClaude);
    expect(await proposedBy(world)).toEqual(["CLAUDE.md", "AGENTS.md"]);
  });

  test("get the note in the importing file where the imported one is a link out of the project", async () => {
    const world = worldWith({ "CLAUDE.md": POINTER["CLAUDE.md"] }, ["claude", "claude", "claude"]);
    symlinkSync(world.write("../team/AGENTS.md", "# Team\n"), join(world.project, "AGENTS.md"));
    expect(await proposedBy(world)).toEqual(["CLAUDE.md"]);
  });

  test("get one personal note, which the gate knows to load and lets land", async () => {
    const files = { [OWN_CLAUDE_MD]: "@~/.codex/AGENTS.md\n", [OWN_AGENTS_MD]: "# Mine\n" };
    const world = worldWith(files, moreClaude, GREET_MISTAKE);
    expect(await proposedBy(world)).toEqual([OWN_AGENTS_MD]);
    const { flywheel, fix } = await world.proposed();
    expect(flywheel.plan(fix.id).gate.objections.map(({ code }) => code)).not.toContain("not_known_to_load");
    await flywheel.apply(fix.id, APPROVED);
    expect(world.read(OWN_AGENTS_MD)).toContain(`In the project \`${world.project}\`: ${fix.advice}`);
  });

  test("are not told again what an imported file says, and a person is asked if only one would be", async () => {
    const world = worldWith(POINTER, moreClaude);
    const { flywheel, fix } = await world.proposed();
    const pointer = { target: join(world.project, "CLAUDE.md") };
    await flywheel.apply(fix.id, APPROVED);
    expect(await objectionsIn(world, pointer)).toEqual(["already_said"]);

    await flywheel.undo(fix.id);
    await flywheel.apply((await world.proposed(pointer)).fix.id, APPROVED);
    expect(flywheel.plan(fix.id).gate).toMatchObject({
      ruling: "needs_approval",
      objections: expect.arrayContaining([expect.objectContaining({ message: expect.stringContaining("twice") })]),
    });
  });
});

describe("Codex's limit on a project's files together", () => {
  const rules = (bytes) => "- A rule.\n".repeat(bytes / 10);
  const codex = ["codex", "codex", "codex"];
  const config = (text) => ({ "../home/.codex/config.toml": text });

  test.each([
    ["a nested file", { "AGENTS.md": rules(18_500), "pkg/AGENTS.md": rules(14_240) }],
    ["three levels", { "AGENTS.md": rules(10), "a/AGENTS.md": rules(16_000), "a/b/c/AGENTS.md": rules(16_700) }],
    ["a nested override", { "AGENTS.md": rules(10), "a/AGENTS.md": "", "a/AGENTS.override.md": rules(32_700) }],
    ["a file that is yet to be made", { "pkg/AGENTS.md": rules(32_700) }],
    ["a lower limit", { ...config("project_doc_max_bytes = 1000"), "AGENTS.md": rules(950) }],
    [
      "another name",
      { ...config('project_doc_fallback_filenames = ["TEAM.md"]'), "AGENTS.md": "A", "a/TEAM.md": rules(32_700) },
    ],
  ])("makes a note wait that would push text out: %s", async (_what, files) => {
    expect(await objectionsIn(worldWith(files, codex))).toContain("pushes_text_out");
  });

  test.each([
    ["folders side by side", { "AGENTS.md": "A", "a/AGENTS.md": rules(20_000), "b/AGENTS.md": rules(20_000) }],
    ["another repository", { "AGENTS.md": "A", "a/.git": "gitdir: x", "a/AGENTS.md": rules(32_760) }],
    ["a raised limit", { ...config("project_doc_max_bytes = 65536"), "AGENTS.md": rules(40_000) }],
  ])("does not count %s", async (_what, files) => {
    expect(await objectionsIn(worldWith(files, codex))).not.toContain("pushes_text_out");
  });

  test("does not hold for the personal file, which Codex loads whole", async () => {
    const world = worldWith({ [OWN_AGENTS_MD]: rules(40_000) }, codex, GREET_MISTAKE);
    expect(await objectionsIn(world)).not.toContain("pushes_text_out");
  });

  test("holds for another client's note in that file, if Codex is in use", async () => {
    const world = worldWith({ "AGENTS.md": rules(20_000), "a/AGENTS.md": rules(12_760) }, ["claude", "claude"]);
    symlinkSync("AGENTS.md", join(world.project, "CLAUDE.md"));
    expect(await objectionsIn(world)).not.toContain("pushes_text_out");
    world.write("../home/.codex/config.toml", "");
    expect(await objectionsIn(world)).toContain("pushes_text_out");
  });

  test("blocks a note in a nested file that the root's has left no room for", async () => {
    const world = worldWith({ "AGENTS.md": rules(32_760), "pkg/AGENTS.md": "A\n" }, codex);
    expect(await objectionsIn(world, { target: join(world.project, "pkg/AGENTS.md") })).toEqual(["not_loaded"]);
  });
});

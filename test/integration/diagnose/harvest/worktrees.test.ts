import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ok } from "../../../support/transcripts.js";
import { createWorld, GREET_SCRIPT, SCRIPT_MISTAKE } from "../../../support/world.js";

const projectsOf = (flywheel) => [...new Set([...flywheel.episodes()].map(({ project }) => project))].sort();

/** Each is a directory, perhaps with a branch, on another machine. */
async function projectsAmong(...places) {
  const world = createWorld();
  for (const [cwd, gitBranch] of places.map((place) => [place].flat()))
    world.claude([ok("ls")], { cwd, extra: { gitBranch } });
  return projectsOf(await world.harvested());
}

describe("a worktree that is gone", () => {
  const SHOP = "/Users/ann/code/shop";

  test("belongs to its repository in each known layout", async () => {
    const worktrees = [
      `${SHOP}.worktrees/feat/login`,
      `${SHOP}-worktrees/login/src`,
      `${SHOP}__worktrees/login`,
      [`${SHOP}.feat-login`, "feat/login"],
      [`${SHOP}-hotfix/web`, "shop-hotfix"],
      "/Users/ann/code/worktrees/shop/login",
      "/Users/ann/.worktrees/shop/login",
      "/Users/ann/.codex/worktrees/1a2b/shop",
      "/Users/ann/.codex/worktrees/3c4d/shop/web",
      "/Users/ann/.cursor/worktrees/shop/abc",
      "/Users/ann/.claude-worktrees/shop/brave-turing",
      "/Users/ann/.copilot/copilot-worktrees/shop/login",
      "/Users/ann/conductor/workspaces/shop/amman",
      "/Users/ann/worktrees/github.com/acme/shop/login",
      "/var/tmp/vibe-kanban/worktrees/1a2b-login/shop",
    ];
    expect(await projectsAmong(...worktrees, SHOP)).toEqual([SHOP]);
    expect(await projectsAmong("C:\\dev\\shop", "C:\\dev\\shop.worktrees\\login")).toEqual(["C:\\dev\\shop"]);
  });

  test("is not taken for a project that only looks related", async () => {
    const distinct = [
      SHOP,
      [`${SHOP}-api`, "main"],
      [`${SHOP}-admin`, "feat/admin"],
      `${SHOP}.old`,
      "/Users/ann/code/my-worktrees/shop/a",
      "/Users/ann/.cursor/worktrees/blog/shop",
      "/Users/ann/.worktrees/blog/a",
      "/Users/ann/.worktrees/docs/a",
      "/Users/ann/worktrees/shop",
      "/Users/bob/.codex/worktrees/1a2b/shop",
      "/Users/ann/work/site",
      "/Users/ann/play/site",
      "/Users/ann/.codex/worktrees/1a2b/site",
    ];
    expect(await projectsAmong(...distinct)).toEqual(distinct.map((place) => [place].flat()[0]).sort());
  });

  test("is known wherever it was, by what git or OpenCode left in the repository", async () => {
    const world = createWorld();
    const git = (...args) =>
      execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.com", ...args], {
        cwd: world.project,
        env: world.env,
        stdio: "pipe",
      });
    const tree = join(world.root, "anywhere");
    git("commit", "--allow-empty", "-m", "First");
    git("worktree", "add", tree);
    rmSync(tree, { recursive: true });
    world.write(".git/opencode", "0f3a");
    for (const cwd of [world.project, tree, join(world.home, ".local/share/opencode/worktree/0f3a/calm-otter")])
      world.claude([ok("ls")], { cwd });
    expect(projectsOf(await world.harvested())).toEqual([world.project]);
  });

  test("is not a repository that stands in such a place", async () => {
    const world = createWorld();
    const clone = `${world.project}-worktrees/clone`;
    world.write(join(clone, ".git/HEAD"), "");
    for (const cwd of [world.project, clone]) world.claude([ok("ls")], { cwd });
    expect(projectsOf(await world.harvested())).toEqual([world.project, clone]);
  });

  test("joins a repository that is met after its transcript is gone, and counts towards a fix", async () => {
    const world = createWorld();
    world.write("greet.sh", GREET_SCRIPT);
    const paths = ["a", "b", "c"].map((id) =>
      world.claude(SCRIPT_MISTAKE, { cwd: join(world.home, ".codex/worktrees", id, "project") }),
    );
    await world.harvested();
    for (const path of paths) rmSync(path);
    world.claude(SCRIPT_MISTAKE);
    const { flywheel, fix } = await world.proposed({ kind: "note" });
    expect(flywheel.clusters()).toMatchObject([{ sessions: 4, projects: [world.project] }]);
    expect(fix.scope).toEqual({ kind: "project", root: world.project });
    expect(fix.criterion.witnesses.map(({ directory }) => directory)).toContain(world.project);
  });

  test("stays out if its repository has been forgotten", async () => {
    const world = createWorld();
    world.claude([ok("ls")]);
    await (await world.harvested()).forget({ project: world.project });
    world.claude([ok("ls")], { cwd: `${world.project}.worktrees/login` });
    expect(projectsOf(await world.harvested())).toEqual([]);
  });
});

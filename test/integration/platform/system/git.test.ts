import { execFileSync } from "node:child_process";
import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readCheckout, readHead, readRemotes } from "../../../../src/platform/system/checkout.js";
import { createWorld } from "../../../support/world.js";

function setUp() {
  const world = createWorld();
  const git = (line, cwd = world.project) =>
    execFileSync("git", ["-c", "user.name=A", "-c", "user.email=a@example.com", ...line.split(" ")], {
      cwd,
      env: world.env,
      encoding: "utf8",
    }).trim();
  return { world, git, machine: { env: world.env, userHome: world.home, platform: process.platform } };
}

test("a checkout is read before its first commit, when dirty, detached, and in a worktree", () => {
  const { world, git, machine } = setUp();
  const expectCheckout = (head, dirty, folder = world.project) => {
    expect(readHead(folder, machine)).toEqual(head);
    expect(readCheckout(folder, machine)).toEqual({ ...head, dirty, remotes: [] });
  };
  git("checkout -q -b fix/a");
  expectCheckout({ commit: null, branch: "fix/a" }, false);
  git("commit -q --allow-empty -m one");
  const commit = git("rev-parse HEAD");
  world.write("a.txt", "a");
  expectCheckout({ commit, branch: "fix/a" }, false);
  git("add a.txt");
  expectCheckout({ commit, branch: "fix/a" }, true);
  git("worktree add -q -b other ../other");
  expectCheckout({ commit, branch: "other" }, false, join(world.root, "other"));
  git("checkout -q --detach");
  expectCheckout({ commit, branch: null }, true);
  expectCheckout({ commit: null, branch: null }, null, join(world.root, "gone"));
});

test("the commit and the branch are known even if `git status` has no answer", () => {
  const { world, git, machine } = setUp();
  git("checkout -q -b topic");
  git("commit -q --allow-empty -m one");
  const commit = git("rev-parse HEAD");
  world.write(".git/index", "not an index");
  expect(readCheckout(world.project, machine)).toEqual({ commit, branch: "topic", dirty: null, remotes: [] });
});

test("remotes are named as git expands them", () => {
  const { world, git, machine } = setUp();
  git("remote add upstream git@example.com:Acme/App.git");
  git("config submodule.lib.url https://example.com/acme/lib");
  git("config url.https://example.com/.insteadOf ex:");
  git("remote add origin ex:you/app");
  expect(readRemotes(world.project, machine)).toEqual(["example.com/you/app", "example.com/acme/app"]);
});

test("git starts no file monitor, and is not led to another repository by the environment", () => {
  const { world, git, machine } = setUp();
  git("checkout -q -b ours");
  git("init -q --initial-branch=theirs ../other");
  const [monitor, mark] = [join(world.root, "monitor"), join(world.root, "ran")];
  chmodSync(world.write(monitor, `#!/bin/sh\ntouch ${mark}\n`), 0o755);
  git(`config core.fsmonitor ${monitor}`);
  const env = { ...machine.env, GIT_DIR: join(world.root, "other/.git") };
  expect(readCheckout(world.project, { ...machine, env }).branch).toBe("ours");
  expect(existsSync(mark)).toBe(false);
  git("status");
  expect(existsSync(mark)).toBe(true);
});

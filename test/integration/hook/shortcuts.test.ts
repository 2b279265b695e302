import { execFileSync } from "node:child_process";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { safeName } from "../../../src/core/redact/excerpt.js";
import { safeHookName } from "../../../src/core/redact/names.js";
import { headOf, remotesOf } from "../../../src/platform/system/checkout.js";
import { headInFiles, remoteAddressesInFiles } from "../../../src/platform/system/git-files.js";
import { createWorld } from "../../support/world.js";

function setUp() {
  const world = createWorld();
  const git = (line, cwd = world.project) =>
    execFileSync("git", ["-c", "user.name=A", "-c", "user.email=a@example.com", ...line.split(" ")], {
      cwd,
      env: world.env,
      encoding: "utf8",
    }).trim();
  return { world, git };
}

test("the head is read from git's files as git would give it, loose, packed, detached or in a worktree", () => {
  const { world, git } = setUp();
  git("checkout -q -b fix/a");
  expect([headInFiles(world.project), headOf(world.project)]).toEqual([null, { commit: null, branch: "fix/a" }]);
  const agrees = (branch, folder = world.project) =>
    expect(headInFiles(folder)).toEqual({ commit: git("rev-parse HEAD", folder), branch });
  git("commit -q --allow-empty -m one");
  git("branch a");
  agrees("fix/a");
  git("pack-refs --all");
  agrees("fix/a");
  git("commit -q --allow-empty -m two");
  agrees("fix/a");
  git("worktree add -q ../other a");
  agrees("a", join(world.root, "other"));
  git("checkout -q --detach");
  agrees(null);
});

test("remotes come from git's files, unless only git could expand them", () => {
  const { world, git } = setUp();
  git("remote add upstream git@example.com:Acme/App.git");
  git("remote add origin https://example.com/me/app");
  git("config submodule.lib.url https://example.com/acme/lib");
  expect(remoteAddressesInFiles(world.project)).toEqual(["https://example.com/me/app", "git@example.com:Acme/App.git"]);
  git("config url.https://example.com/.insteadOf ex:");
  git("remote set-url origin ex:you/app");
  expect(remotesOf(world.project)).toEqual(["example.com/you/app", "example.com/acme/app"]);
});

test("the hook's quick redaction of a name is the same as the full one", () => {
  const words =
    "ghp_ sk- xoxb- eyJ AKIA token password _KEY _PAT secret api_key bearer hooks.slack.com/services/ -p / . - _ = : @ //";
  const piece = fc.oneof(fc.constantFrom(...words.split(" "), " "), fc.stringMatching(/^[A-Za-z\d]{1,40}$/));
  fc.assert(
    fc.property(
      fc.array(piece, { maxLength: 6 }),
      (pieces) => safeHookName(pieces.join("")) === safeName(pieces.join("")),
    ),
    { seed: 1, numRuns: 2000 },
  );
});

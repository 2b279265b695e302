import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createWorld, GREET_MISTAKE, ROOT } from "../support/world.js";

/** npm keeps the developer's own configuration and cache. Flywheel itself gets the scratch world's environment. */
const npmEnv = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(?:package|lifecycle|config_local_prefix)/.test(name)),
  ),
  npm_config_userconfig: process.env.npm_config_userconfig ?? join(userInfo().homedir, ".npmrc"),
  npm_config_cache: process.env.npm_config_cache ?? join(userInfo().homedir, ".npm"),
};
const npm = (args, cwd) =>
  execFileSync("npm", [...args, "--prefer-offline", "--no-audit", "--no-fund"], {
    cwd,
    env: npmEnv,
    encoding: "utf8",
    stdio: "pipe",
  });

/** The working tree as a repository of its own, so that uncommitted work is tested and no build touches this one. */
function commitWorkingTree(world) {
  const repository = join(world.root, "repository");
  const git = (args, cwd = repository) =>
    execFileSync("git", ["-c", "safe.directory=*", ...args], { cwd, env: world.env, encoding: "utf8" });
  for (const file of git(["ls-files", "-z", "--cached", "--others", "--exclude-standard"], ROOT).split("\0")) {
    if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(repository, file));
  }
  git(["init", "-q"]);
  git(["add", "."]);
  git(["-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "Snapshot"]);
  return repository;
}

test.each([
  { source: "a git URL", specOf: (repository) => `git+file://${repository}` },
  {
    source: "npm pack",
    specOf(repository) {
      // The other case builds from nothing, by the same script.
      cpSync(join(ROOT, "dist"), join(repository, "dist"), { recursive: true });
      return join(repository, npm(["pack", "--silent", "--ignore-scripts"], repository).trim().split("\n").at(-1));
    },
  },
])("installed from $source, the command, the demo and the typed library work", ({ specOf }) => {
  const world = createWorld();
  const app = join(world.root, "app");
  mkdirSync(app);
  world.write(join(app, "package.json"), '{"type": "module"}');
  npm(["install", specOf(commitWorkingTree(world))], app);
  const run = (program, args) => execFileSync(program, args, { cwd: app, env: world.env, encoding: "utf8" });
  const flywheel = join(app, "node_modules/.bin/flywheel");

  world.repeat(GREET_MISTAKE);
  expect(run(flywheel, [])).toContain("`greet` is not on the PATH");
  expect(run(flywheel, ["demo"])).toContain("advice confirmed");

  const program = 'import { Flywheel } from "agent-flywheel";\nconsole.log(new Flywheel().clusters()[0]?.sessions);\n';
  expect(run("node", [world.write(join(app, "use.js"), program)])).toBe("3\n");
  const typeCheck = (source) =>
    run(join(ROOT, "node_modules/.bin/tsc"), [
      "--noEmit",
      "--strict",
      "--module",
      "nodenext",
      world.write(join(app, "use.ts"), source),
    ]);
  expect(typeCheck(program)).toBe("");
  expect(() => typeCheck(program.replace("sessions", "noSuchField"))).toThrow();
});

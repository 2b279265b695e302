import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, symlinkSync } from "node:fs";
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

/**
 * Packs the working tree as npm does for a git URL: from its files alone, which `prepare` must build. Only the dev
 * dependencies are borrowed, since installing them again would take longer than any other test.
 */
function packWorkingTree(world) {
  const copy = join(world.root, "copy");
  const args = ["-c", "safe.directory=*", "ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  for (const file of execFileSync("git", args, { cwd: ROOT, env: world.env, encoding: "utf8" }).split("\0")) {
    if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(copy, file));
  }
  symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
  return join(copy, npm(["pack", "--silent"], copy).trim().split("\n").at(-1));
}

test("built from a clean tree, packed and installed, the command, the demo and the typed library work", () => {
  const world = createWorld();
  const app = join(world.root, "app");
  mkdirSync(app);
  world.write(join(app, "package.json"), '{"type": "module"}');
  npm(["install", packWorkingTree(world)], app);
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

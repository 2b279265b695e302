import { spawnSync } from "node:child_process";
import {
  chmodSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { Flywheel } from "../../src/index.js";
import { claudeRecords, codexRecords, fails, ok, toJsonl } from "./transcripts.js";

export const ROOT = resolve(import.meta.dirname, "../..");
export const CLI = join(ROOT, "dist/cli.js");

/** In every world `greet` is missing and `greet2`, a toolchain in the home folder, works. */
export const GREET_MISTAKE = [
  fails("greet world", "bash: line 1: greet: command not found", 127),
  ok("greet2 world", "hello world"),
];

/** That is a fact about the machine, so a note on it goes into one of these. They are relative to the project. */
export const OWN_CLAUDE_MD = "../home/.claude/CLAUDE.md";
export const OWN_AGENTS_MD = "../home/.codex/AGENTS.md";

export const GREET_SCRIPT = "#!/bin/sh\necho hello\n";

/** A failure that is the project's own, as a note on it is. With `GREET_SCRIPT` as greet.sh, the note lands by itself. */
export const SCRIPT_MISTAKE = [
  fails("./greet.sh", "bash: line 1: ./greet.sh: Permission denied", 126),
  ok("sh ./greet.sh", "hello"),
];

/** A scratch machine: a home, a git project and a cleared environment, all removed when the test ends. */
export function createWorld() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "flywheel-test-")));
  const home = join(root, "home");
  const project = join(root, "project");
  const tools = join(home, "tools/bin");
  const env = { HOME: home, FLYWHEEL_HOME: join(home, ".flywheel"), PATH: `${tools}:/usr/bin:/bin`, LANG: "C.UTF-8" };
  const opened = [];
  let sessions = 0;
  onTestFinished(() => {
    for (const flywheel of opened) flywheel.close();
    rmSync(root, { recursive: true, force: true });
  });

  const write = (path, content) => {
    const full = resolve(project, path);
    mkdirSync(dirname(full), { recursive: true });
    writeFileSync(full, content);
    return full;
  };
  const installTool = (name, script) => chmodSync(write(join(tools, name), `#!/bin/sh\n${script}\n`), 0o755);
  const session =
    (folder, records) =>
    (steps, options = {}) => {
      const id = options.session ?? `session-${++sessions}`;
      const start = `2026-03-${String(Math.min(sessions + 1, 28)).padStart(2, "0")}T10:00:00Z`;
      return write(
        join(home, folder, `${id}.jsonl`),
        toJsonl(records({ session: id, cwd: project, start, steps, ...options })),
      );
    };

  installTool("greet2", 'echo "hello $1"');
  symlinkSync(process.execPath, join(tools, "node"));
  // All that git needs of a new repository. Starting git for each world would be slow.
  for (const folder of ["hooks", "objects", "refs/heads", "refs/tags"])
    mkdirSync(join(project, ".git", folder), { recursive: true });
  write(".git/HEAD", "ref: refs/heads/master\n");
  write(".git/config", "[core]\n\trepositoryformatversion = 0\n\tlogallrefupdates = true\n");

  const world = {
    root,
    home,
    project,
    tools,
    env,
    write,
    installTool,
    read: (path) => readFileSync(resolve(project, path), "utf8"),
    claude: session(".claude/projects/-project", claudeRecords),
    codex: session(".codex/sessions/2026", codexRecords),
    repeat(steps, times = 3, options = {}) {
      for (let index = 0; index < times; index++) world.claude(steps, options);
    },
    open(extraEnv = {}) {
      opened.push(new Flywheel({ env: { ...env, ...extraEnv } }));
      return opened.at(-1);
    },
    async harvested(extraEnv = {}) {
      const flywheel = world.open(extraEnv);
      await flywheel.harvest();
      return flywheel;
    },
    /** Harvests, and proposes a fix for the top cluster. */
    async proposed(options = {}, extraEnv = {}) {
      const flywheel = await world.harvested(extraEnv);
      return { flywheel, fix: await flywheel.propose(flywheel.clusters()[0].id, options) };
    },
    /** Runs the CLI in this process, one command at a time. Returns `{status, stdout, stderr}`. */
    async run(args, extraEnv = {}) {
      // Loaded here, because most unit tests have no use for the CLI.
      const { runCli } = await import("../../src/cli/run.js");
      const { captureOutput, inside } = await import("./in-process.js");
      return inside(world, () => captureOutput(() => runCli(args)), extraEnv);
    },
    /** The same by the built CLI, for where the process matters: its exit, locks, time zone or first warnings. */
    spawn(args, extraEnv = {}) {
      const result = spawnSync(process.execPath, [CLI, ...args], {
        env: { ...env, ...extraEnv },
        cwd: project,
        encoding: "utf8",
      });
      return { status: result.status, stdout: result.stdout, stderr: result.stderr };
    },
    async json(args, extraEnv = {}) {
      const { status, stdout, stderr } = await world.run([...args, "--json"], extraEnv);
      if (status !== 0) throw new Error(`flywheel ${args.join(" ")} exited with ${status}: ${stderr}`);
      return JSON.parse(stdout);
    },
  };
  return world;
}

/** Every file under a folder with its bytes, to show that nothing changed. */
export function snapshot(folder) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => !name.endsWith("bin/node"));
  const content = (path) => (statSync(path).isFile() ? readFileSync(path, "latin1") : null);
  return Object.fromEntries(names.map((name) => [name, content(join(folder, name))]));
}

/** All that a user can get out of a store. */
export const contentsOf = (flywheel) => ({
  calls: [...flywheel.calls()],
  episodes: [...flywheel.episodes()],
  clusters: flywheel.clusters(),
});

export function tokensIn(flywheel) {
  const all = [...flywheel.episodes()].map(({ tokens }) => tokens);
  const total = (kind) => all.reduce((sum, tokens) => sum + tokens[kind], 0);
  return { input: total("input"), cached: total("cached"), output: total("output") };
}

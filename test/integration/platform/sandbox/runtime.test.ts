import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { wrapCommandWithSandboxMacOS } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import { describe, expect, test } from "vitest";
import { withWorkspace } from "../../../../src/measure/runs/sandbox-workspace.js";
import { Snapshots } from "../../../../src/measure/runs/snapshots.js";
import { findToolchains } from "../../../../src/platform/sandbox/exposure.js";
import { listWritten } from "../../../../src/platform/sandbox/layer.js";
import { findSandboxRuntime, SandboxRuntime } from "../../../../src/platform/sandbox/runtime.js";
import { createWorld } from "../../../support/world.js";

/** The macOS sandbox. On Linux the runtime enforces the same rules with bubblewrap. */

function setUp(script?) {
  const world = createWorld();
  const machine = { env: world.env, userHome: world.home, platform: process.platform };
  const runtime = script ? world.write(join(world.root, "runtime/dist/cli.cjs"), script) : findSandboxRuntime();
  const sandbox = new SandboxRuntime(runtime, { machine, hidden: [] });
  const job = { directory: world.project, roots: [world.project], timeoutMs: 60_000, observed: { input: true } };
  const run = (command, more = {}) => sandbox.run({ ...job, command, ...more });
  const install = (command, network = false) => {
    const keepIn = join(world.root, `layer-${network}`);
    mkdirSync(keepIn);
    return sandbox.setUp({ ...job, command, keepIn, network });
  };
  return { world, machine, sandbox, run, install };
}

/** Laid out as `python -m venv` and `pip install -e` leave it. */
function addEnvironment(world, folder) {
  world.write(join(folder, "pyvenv.cfg"), "");
  world.write(join(folder, "bin/activate"), `VIRTUAL_ENV="${folder}"\n`);
  world.write(join(folder, "lib/python3.12/site-packages/app.pth"), `${world.project}/src\n`);
}

const IMPORT = '. .venv/bin/activate; cat "$(cat "$VIRTUAL_ENV"/lib/*/site-packages/app.pth)/app.py"';

describe("a proof", () => {
  test("can use a zsh here-document and write to /tmp", async () => {
    const name = `/tmp/flywheel-test-${process.pid}.log`;
    const outcome = await setUp().run(`cat > ${name} <<EOF\nhere\nEOF\ncat ${name}; ls ${name}`, { shell: ["zsh"] });
    expect(outcome).toMatchObject({ exitCode: 0, output: `here\n${name}\n` });
    expect(existsSync(name)).toBe(false);
  });

  test("tells whether the command read a secret", async () => {
    const { world, run } = setUp();
    world.write("app/[id]/.env", "decoy\n");
    expect((await run("test -s app/*/.env")).denied.hidden).toBe(null);
    expect(await run("cat app/*/.env")).toMatchObject({
      output: "\n".repeat(6),
      denied: { hidden: join(world.project, "app/[id]/.env") },
    });
  });

  test("runs the clone's Python code, and keeps only what a set-up command wrote", async () => {
    const { world, run, install } = setUp();
    world.write("src/app.py", "original\n");
    world.write(".env", "decoy\n");
    addEnvironment(world, join(world.project, ".venv"));
    const { layer } = await install("echo changed > src/app.py");
    expect(listWritten(layer).map(({ path }) => path)).toEqual([join(world.project, "src/app.py")]);
    expect((await run(IMPORT, { base: layer })).output).toBe("changed\n");
  });

  test("does not run in a clone that an environment elsewhere would pass by", async () => {
    const { world, run } = setUp();
    addEnvironment(world, join(world.home, "Library/Caches/pypoetry/virtualenvs/app"));
    expect(await run("true", { writable: true })).toMatchObject({
      ran: false,
      reason: expect.stringContaining("app.pth"),
    });
  });
});

test("an agent runs its own copy's Python code", async () => {
  const { world, machine, sandbox } = setUp();
  world.write("src/app.py", "original\n");
  addEnvironment(world, join(world.project, ".venv"));
  const snapshots = new Snapshots(join(world.root, "snapshots"));
  const workspace = snapshots.addFiles([{ path: "src/app.py", text: "copy\n" }]);
  const job = { task: { workspace, root: world.project, dependencies: [".venv"] }, delivery: { files: [] } };
  const outcome = await withWorkspace(job, { sandbox, snapshots, machine }, new AbortController().signal, (workspace) =>
    workspace.step({ command: IMPORT, timeoutMs: 60_000 }),
  );
  expect(outcome.output).toBe("copy\n");
});

test("a command that is ended by a signal is not green, though the runtime says 0", async () => {
  // As on macOS, nothing lies between this runtime and the command.
  const { run } = setUp(`
    const [program, ...args] = process.argv.slice(5);
    process.exit(require("node:child_process").spawnSync(program, args, { stdio: "inherit" }).status ?? 0);`);
  expect(await run("kill -TERM $$")).toMatchObject({ ran: true, exitCode: 143 });
});

describe("the generated profile", () => {
  const PRINT_RULES = 'console.error(require("node:fs").readFileSync(process.argv[3], "utf8"))';
  const rulesIn = ({ reason }) => JSON.parse(reason.slice(reason.indexOf("{"), -1));

  /** The runtime's own translation. Each rule is a list of tests of a path, and the last that matches decides. */
  function mayRead({ filesystem }, path) {
    const command = wrapCommandWithSandboxMacOS({
      command: "true",
      needsNetworkRestriction: true,
      readConfig: { denyOnly: filesystem.denyRead, allowWithinDeny: filesystem.allowRead },
    });
    const words = execFileSync("sh", ["-c", `printf '%s\\n' ${command}`], { encoding: "utf8" });
    const matches = (filters) =>
      [...filters.matchAll(/\((regex|subpath) (".*?")\)/g)].some(([, kind, text]) =>
        kind === "regex" ? new RegExp(JSON.parse(text)).test(path) : `${path}/`.startsWith(`${JSON.parse(text)}/`),
      );
    const rules = [...words.matchAll(/^\((allow|deny) file-read\*\n((?: {2}.*\n)+)/gm)];
    return rules.findLast(([, , filters]) => matches(filters))?.[1] !== "deny";
  }

  test("allows a project and hides a secret that have brackets in their paths, and follows a linked toolchain", async () => {
    const { world, run } = setUp(PRINT_RULES);
    const project = join(world.home, "[work]/shop");
    const [page, secret] = ["page.ts", ".env"].map((name) => world.write(join(project, "app/[id]", name), "x"));
    const library = world.write(join(world.home, "versions/22/lib/module.js"), "");
    mkdirSync(join(world.home, "versions/22/bin"));
    symlinkSync(join(world.home, "versions/22"), join(world.home, "shell-1"));
    world.env.PATH = `${world.home}/shell-1/bin:${world.env.PATH}`;
    const rules = rulesIn(await run("true", { directory: project, roots: [project], observed: undefined }));
    const paths = [page, library, secret, join(world.home, "letter.txt")];
    expect(paths.map((path) => mayRead(rules, path))).toEqual([true, true, false, false]);
  });

  test("opens no service of this machine, and the certificate service only with the network", async () => {
    const { install } = setUp(PRINT_RULES);
    const [closed, open] = [rulesIn((await install("true")).outcome), rulesIn((await install("true", true)).outcome)];
    expect([closed.enableWeakerNetworkIsolation, open.enableWeakerNetworkIsolation]).toEqual([false, true]);
    expect(open.network.allowLocalBinding).toBeUndefined();
    expect(open.network.allowUnixSockets).toEqual(open.filesystem.allowWrite);
  });
});

test("toolchains under ~/Library are shown, and the rest of it is not", () => {
  const { world, machine } = setUp();
  const folders = ["Library/pnpm", "Library/Caches/go-build", "Library/Keychains"].map((name) =>
    join(world.home, name),
  );
  for (const folder of folders) mkdirSync(folder, { recursive: true });
  expect(findToolchains(machine).filter((path) => path.includes("Library"))).toEqual(folders.slice(0, 2));
});

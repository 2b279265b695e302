import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { Bubblewrap } from "../../../../src/platform/sandbox/bubblewrap.js";
import { Daytona } from "../../../../src/platform/sandbox/daytona/daytona.js";
import { findSandbox } from "../../../../src/platform/sandbox/find.js";
import { listWritten } from "../../../../src/platform/sandbox/layer.js";
import { findSandboxRuntime, SandboxRuntime } from "../../../../src/platform/sandbox/runtime.js";
import { findProgram } from "../../../../src/platform/system/process.js";
import { startDaytona } from "../../../support/daytona.mjs";
import { createWorld, snapshot } from "../../../support/world.js";

const bwrap = findProgram("bwrap", { env: process.env });
const settingsOf = (world, platform = process.platform) => ({
  limits: world.limits,
  machine: { env: { ...world.env, MY_TOKEN: "decoy" }, userHome: world.home, platform },
  hidden: [join(world.project, "store")],
});

/** The real bubblewrap, behind a script that refuses overlays as versions before 0.11 do. */
function oldBubblewrap(world) {
  const refuse = 'case " $* " in *" --overlay-src "*) echo "bwrap: Unknown option --overlay-src" >&2; exit 1;; esac';
  const path = world.write(join(world.root, "old-bwrap"), `#!/bin/sh\n${refuse}\nexec ${bwrap} "$@"\n`);
  chmodSync(path, 0o755);
  return path;
}

/** The official SDK against the stand-in, whose image has the world's toolchain. */
async function daytona(world) {
  const service = await startDaytona({ programs: world.tools });
  Object.assign(world.env, service.env);
  const sandbox = new Daytona(settingsOf(world), { concurrency: 2 });
  onTestFinished(() => sandbox.close().finally(service.close));
  return sandbox;
}

/** The conformance suite: what every sandbox must do. */
const SANDBOXES = [
  { name: "the sandbox runtime", create: (world) => new SandboxRuntime(findSandboxRuntime(), settingsOf(world)) },
  { name: "bubblewrap", linux: true, create: (world) => new Bubblewrap(bwrap, settingsOf(world)) },
  {
    name: "bubblewrap without overlays",
    linux: true,
    create: (world) => new Bubblewrap(oldBubblewrap(world), settingsOf(world)),
  },
  { name: "Daytona", linux: true, create: daytona },
];

describe.each(SANDBOXES.filter(({ linux }) => !linux || process.platform === "linux"))("$name", ({ create }) => {
  function setUp() {
    const world = createWorld();
    world.write("sub dir/file.txt", "original\n");
    const directory = join(world.project, "sub dir");
    const run = async (command, timeoutMs = 60_000) =>
      (await create(world)).run({ command, directory, roots: [world.project], timeoutMs });
    return { world, directory, run };
  }

  test("runs in the recorded directory with the user's toolchains, and reports output and exit code", async () => {
    const { directory, run } = setUp();
    expect(await run(`pwd; cat file.txt; greet2 "it's $((1 + 1))!" >&2; node -p 6*7; exit 3`)).toEqual({
      ran: true,
      exitCode: 3,
      output: `${directory}\noriginal\nhello it's 2!\n42\n`,
    });
  });

  test("lets a command write, delete and rename, and keeps none of it", async () => {
    const { world, run } = setUp();
    world.write("folder/a", "");
    const before = snapshot(world.root);
    const rename = `node -e 'fs.renameSync("../folder", "../moved")'`;
    const outside = `{ echo x > ${world.tools}/greet2; echo x > ${world.home}/new; } 2>/dev/null`;
    expect(
      await run(`${outside}; echo new > file.txt && rm -r ../.git && ${rename} && cat file.txt && ls ..`),
    ).toMatchObject({
      exitCode: 0,
      output: "new\nmoved\nsub dir\n",
    });
    const { "old-bwrap": _script, ...after } = snapshot(world.root);
    expect(after).toEqual(before);
  });

  test("hides secrets in the home, the project and the environment", async () => {
    const { world, run } = setUp();
    const decoys = [
      join(world.home, ".ssh/id_rsa"),
      join(world.home, "notes.txt"),
      ".env",
      "api/.env.local",
      "store/flywheel.db",
    ];
    const paths = decoys.map((path) => world.write(path, "decoy\n"));
    symlinkSync(paths[0], join(world.project, "sub dir/link"));
    for (const prelude of ["", "touch made;"]) {
      const { output } = await run(`${prelude} cat ${paths.join(" ")} ../.env link; env; cat file.txt`);
      expect(output).toContain("original");
      expect(output).not.toContain("decoy");
    }
  });

  test("cannot reach a server on this machine", async () => {
    const { run } = setUp();
    let connections = 0;
    const server = createServer((socket) => socket.end(String(++connections)));
    onTestFinished(() => void server.close());
    await once(server.listen(0, "127.0.0.1"), "listening");
    const { output } = await run(
      `node -e 'net.connect(${server.address().port}, "127.0.0.1").on("error", () => console.log("unreachable"))'`,
    );
    expect([output, connections]).toEqual(["unreachable\n", 0]);
  });

  test("ends a command at the time limit, with all that it started", async () => {
    const { run } = setUp();
    const duration = `777.${process.pid}`;
    expect(await run(`trap "" TERM; sleep ${duration} & sleep ${duration}`, 3000)).toEqual({
      ran: false,
      cause: "timeout",
      reason: "the command did not finish within 3 s",
    });
    if (existsSync("/proc")) await expect.poll(() => isRunning(duration), { timeout: 20_000 }).toBe(false);
  });

  test("keeps each set-up command's writes in a layer for later jobs, and from the user's files", async () => {
    const { world, directory } = setUp();
    const sandbox = await create(world);
    const job = { directory, roots: [world.project], timeoutMs: 60_000 };
    const mine = () => [snapshot(world.project), snapshot(world.home)];
    const before = mine();
    const step = async (name, more) => {
      const keepIn = join(world.root, name);
      mkdirSync(keepIn);
      const { outcome, layer } = await sandbox.setUp({ ...job, ...more, keepIn, network: false });
      expect(outcome).toEqual({ ran: true, exitCode: 0, output: "" });
      return layer;
    };
    const look = async (base, command, files) => (await sandbox.run({ ...job, base, command, files })).output;

    const first = await step("first", {
      command: `rm file.txt; mkdir made ~/.new; echo a > made/a; echo "$WORD" > ~/.new/made; echo b > ./-$'odd\\nname'`,
      env: { WORD: "it's $HOME" },
      files: [{ path: join(directory, "given"), bytes: Buffer.from("echo given\n") }],
    });
    expect(
      listWritten(first)
        .map(({ path }) => path)
        .sort(),
    ).toEqual([
      join(world.home, ".new/made"),
      ...["-odd\nname", "given", "made/a"].map((name) => join(directory, name)),
    ]);
    const command = "rm -r made ./-*; echo c > made; chmod +x given; ln -s given link; ln -s made check";
    const second = await step("second", { command, base: first });

    const files = [
      { path: join(directory, "new/it's"), bytes: Buffer.from("d\n") },
      { path: join(directory, "check"), bytes: Buffer.from("e\n"), fresh: true },
    ];
    expect(await look(first, "cat made/a ./-* file.txt 2>/dev/null; test -x given || rm given ~/.new/made")).toBe(
      "a\nb\n",
    );
    // A copy of the layer, which a sandbox that keeps state has to build anew.
    expect(await look({ ...second }, "echo *; cat made new/* check ~/.new/made; ./link", files)).toBe(
      "check given link made new\nc\nd\ne\nit's $HOME\ngiven\n",
    );
    expect(mine()).toEqual(before);
  });

  test("shows folders at other paths, if it says that it can", async ({ skip }) => {
    const { world, directory } = setUp();
    const sandbox = await create(world);
    skip(!sandbox.relocates);
    world.write("../installed/package.txt", "installed\n");
    const shown = [
      { path: "/workspace", folder: directory },
      { path: "/workspace/node_modules", folder: join(world.root, "installed") },
    ];
    const job = { directory: "/workspace", roots: ["/workspace"], shown, timeoutMs: 60_000 };
    expect((await sandbox.run({ ...job, command: "pwd; cat file.txt node_modules/*" })).output).toBe(
      "/workspace\noriginal\ninstalled\n",
    );
  });

  test.each([
    ["printed more than 1 MiB", { outputBytes: 2 ** 20 }, "yes"],
    ["ran more than 30 processes at once", { processes: 30 }, "for n in $(seq 40); do (sleep 60 &); done; sleep 60"],
    [
      "used more than 200 MiB of memory",
      { memoryBytes: 200 * 2 ** 20 },
      "node -e 'a = Buffer.alloc(25e7, 1); setTimeout(() => a, 6e4)'",
    ],
  ])("ends a command that %s", async (reason, limits, command) => {
    const { world, run } = setUp();
    world.limits = limits;
    expect(await run(command)).toEqual({ ran: false, cause: "limit", reason: `the command ${reason}` });
  });

  test("keeps both ends of a flood of output", async () => {
    const { output } = await setUp().run("echo first; seq 1000000; echo last");
    expect(output.length).toBeLessThan(1.1e6);
    expect([output.slice(0, 6), output.slice(-5)]).toEqual(["first\n", "last\n"]);
  });
});

describe.runIf(process.platform === "linux")("an overlay", () => {
  const jobIn = (world, command) => ({ command, directory: world.project, roots: [world.project], timeoutMs: 60_000 });

  test("holds files in memory, so they count towards its limit", async () => {
    const world = createWorld();
    world.limits = { memoryBytes: 20 * 2 ** 20 };
    const outcome = await new Bubblewrap(bwrap, settingsOf(world)).run(
      jobIn(world, "head -c 30000000 /dev/zero > big; sleep 60"),
    );
    expect(outcome.reason).toContain("20 MiB of memory");
  });

  test("is not mounted through a link that a set-up command made", async () => {
    const world = createWorld();
    const sandbox = new Bubblewrap(bwrap, settingsOf(world));
    const keepIn = join(world.root, "layer");
    const { layer } = await sandbox.setUp({
      ...jobIn(world, "mv ~/tools ~/old && ln -s old ~/tools"),
      keepIn,
      network: false,
    });
    expect((await sandbox.run({ ...jobIn(world, "true"), base: layer })).reason).toContain("put a link at");
  });
});

function isRunning(argument) {
  return readdirSync("/proc").some((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8") === `sleep\0${argument}\0`;
    } catch {
      // Not a process, or one that has just ended.
      return false;
    }
  });
}

test("with no sandbox, or one that cannot start, the message says how to get one", async () => {
  const world = createWorld();
  world.env.PATH = world.tools;
  expect((await findSandbox(settingsOf(world, "linux"))).missing).toContain("Install bubblewrap");
  expect((await findSandbox(settingsOf(world, "win32"))).missing).toContain("WSL");
  world.installTool("bwrap", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1");
  expect((await findSandbox(settingsOf(world, "linux"))).missing).toMatch(
    /uid map.*user namespaces.*apparmor_parser -r/,
  );
});

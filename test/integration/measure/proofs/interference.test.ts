import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { brokenProject, edit, setup } from "../../../support/replay.js";
import { skipStoreCopies } from "../../../support/store-copies.js";
import { fails, ok } from "../../../support/transcripts.js";
import { createWorld, GREET_MISTAKE } from "../../../support/world.js";

async function advice(world, env = {}) {
  const { flywheel, fix } = await world.proposed({ kind: "note" }, env);
  return (await flywheel.measure(fix.id))[0];
}

/** The advice is to run `greet2`, which is this script. */
function advising(script, files = {}) {
  const world = createWorld();
  world.repeat(GREET_MISTAKE);
  world.installTool("greet2", script);
  for (const [path, text] of Object.entries(files)) world.write(path, text);
  return world;
}

function link(target, path) {
  mkdirSync(dirname(path), { recursive: true });
  rmSync(path, { force: true });
  symlinkSync(target, path);
}

const voided = (words) => ({ verdict: "could_not_run", detail: expect.stringContaining(words) });

beforeEach(skipStoreCopies);

describe.runIf(process.platform === "linux")("what the sandbox hides", () => {
  test.each([
    [".env", '[ -f .env ] && . ./.env; [ -n "$WORD" ]'],
    [".env", "node -e 'fs.readFileSync(\".env\")'"],
    ["a/b/c/d/e/prod.env", "grep -rqs WORD a; true"],
    ["../home/.config/greet/settings", "grep -qs WORD ~/.config/greet/settings"],
    ["../home/.greetrc", "[ -e ~/.greetrc ] || true"],
    ["../shared/lib.sh", "[ -r ../shared/lib.sh ]"],
  ])("gives no verdict on a command that reaches for %s: %s", async (path, script) => {
    const evidence = await advice(advising(script, { [path]: "WORD=decoy\n" }));
    expect(evidence).toMatchObject(voided("which the sandbox hides"));
    expect(JSON.stringify(evidence)).not.toContain("decoy");
  });

  test("does not stand in the way of a command that leaves it alone, or reads only a tool's plain settings", async () => {
    const script = "ls -a; [ -s .env ] && node src/credentials.js && git config user.name && cat .npmrc ~/.npmrc";
    const npmrc = "engine-strict=true\n//registry.example/:_authToken=decoy\n";
    const evidence = await advice(
      advising(`${script} && ! cat ~/.config/other/absent && mkdir -p ~/.cache/greet`, {
        ".env": "WORD=decoy\n",
        ".npmrc": npmrc,
        "src/credentials.js": "console.log('source')",
        "../home/.npmrc": npmrc,
        "../home/.gitconfig": "[user]\n\tname = Ada\n",
        "../home/.config/greet/settings": "",
        "../home/.cache/greet/old": "",
      }),
    );
    expect(evidence.verdict).toBe("confirmed");
    expect(evidence.runs[1].output).toMatch(/source\nAda\n(?:engine-strict=true\n+){2}cat: /);
  });

  test("is no change to git where it is tracked, and a remote's password is not shown", async () => {
    const files = { ".env.test": "WORD=decoy\n", ".npmrc": "otp=decoy\nfund=false" };
    const world = advising("git diff --exit-code && git remote -v && cat empty.env", { ...files, "empty.env": "" });
    for (const path of Object.keys(files)) utimesSync(join(world.project, path), 1e9, 1e9);
    const git = (...args) => execFileSync("git", args, { cwd: world.project, env: world.env });
    git("add", ".");
    git("remote", "add", "origin", "https://ada:decoy@example.com/shop");
    const { verdict, runs } = await advice(world);
    expect([verdict, runs[1].output]).toEqual(["confirmed", expect.stringContaining("example.com/shop")]);
    world.installTool("greet2", "! git remote -v | grep decoy");
    expect((await advice(world)).verdict).toBe("confirmed");
  });

  test("includes a file in /tmp, and the user's variables", async () => {
    const other = createWorld();
    expect(await advice(advising(`cat ${other.write("input", "")}`))).toMatchObject(voided(other.project));
    const world = advising('[ -n "$SHOP_URL" ] || { echo "Set SHOP_URL."; echo "error: no shop"; exit 1; }');
    expect(await advice(world, { SHOP_URL: "here" })).toMatchObject(voided("variable SHOP_URL"));
  });

  test("is no failure to cure, in a replay, after a set-up or in calibration", async () => {
    const job = 'GREET=greet\n[ -f .env ] && . ./.env\n"$GREET" world\n';
    const project = brokenProject({ "job.sh": job }, "sh job.sh");
    project.write(".env", "GREET=greet2\n");
    expect(await project.measure(edit("job.sh", "=greet", "=greet2"))).toMatchObject(voided(".env"));
    const { flywheel, fix } = await project.propose(setup("cp job.sh copy.sh"));
    const { replay } = await flywheel.apply(fix.id, { approved: true });
    expect(await replay()).toMatchObject(voided(".env"));
    expect((await flywheel.calibrate({ repeats: 2 })).witnesses).toMatchObject([{ stability: "could_not_run" }]);
  });

  test("is no failure that a re-check finds again", async () => {
    const world = advising("true");
    const { flywheel, fix } = await world.proposed({ kind: "note" });
    await flywheel.apply(fix.id, { approved: true });
    world.write(".env", "WORD=1\n");
    world.installTool("greet", "grep -qs WORD .env");
    expect(await flywheel.watch.recheck(fix.id)).toMatchObject({ result: "could_not_run" });
  });

  test("is not what a set-up command may be judged without", async () => {
    const project = brokenProject({ "prod.env": "WORD=1\n" }, "grep WORD settings.txt");
    expect(await project.measure(setup("cp prod.env settings.txt"))).toMatchObject(voided("prod.env"));
  });
});

describe.runIf(process.platform === "linux")("what the sandbox refuses", () => {
  test("gives no verdict on a command that goes on after a denied write", async () => {
    expect(await advice(advising("touch /usr/made-by-a-test; true"))).toMatchObject(voided("Read-only file system"));
  });

  test("gives none on one that silently misses a service of this machine, but lets it have its own", async () => {
    const server = createServer((socket) => socket.end());
    onTestFinished(() => void server.close());
    await once(server.listen(0, "127.0.0.1"), "listening");
    const { port } = server.address();
    const connect = `net.connect(${port}, "127.0.0.1", process.exit).on("error", () => {})`;
    expect(await advice(advising(`node -e '${connect}'`))).toMatchObject(voided("a service on this machine"));
    const own = `node -e 'net.createServer().listen(${port}, () => ${connect})'`;
    expect((await advice(advising(own))).verdict).toBe("confirmed");
  });
});

describe.runIf(process.platform === "linux")("a tool that is a link into a hidden folder", () => {
  test("is proven, through a chain of links and with the rest of its package", async () => {
    const world = advising("true");
    const installed = join(world.home, ".store/node_modules");
    const program = world.write(join(installed, "greet/lib/cli/main.js"), '#!/usr/bin/env node\nrequire("words");\n');
    chmodSync(program, 0o755);
    world.write(join(installed, "words/index.js"), "");
    link(program, join(world.home, ".links/greet2"));
    link("../../.links/greet2", join(world.tools, "greet2"));
    expect((await advice(world)).verdict).toBe("confirmed");
  });

  test("gets no verdict if it needs more than is shown", async () => {
    const world = advising("true", { "../home/.store/share/words.sh": "true\n" });
    const program = world.write("../home/.store/cli/main", "#!/bin/sh\n. ~/.store/share/words.sh 2> /dev/null\n");
    chmodSync(program, 0o755);
    link(program, join(world.tools, "greet2"));
    expect(await advice(world)).toMatchObject(voided(".store/share"));
  });
});

describe.runIf(process.platform === "linux")("a prompt", () => {
  test.each([
    `bash -c 'read -p "Go on? " answer; [ "$answer" = y ] || exit 0; echo done'`,
    "read answer || exit 1",
    "read answer < /dev/tty; true",
    `node -e 'readline.createInterface(process.stdin, process.stdout).question("Name? ", console.log)'`,
  ])("that nobody answers gives no verdict: %s", async (script) => {
    expect(await advice(advising(script))).toMatchObject(voided("asked for input"));
  });

  test("is not seen in a command that has its answer, or in a search", async () => {
    const world = createWorld();
    const ending = " && rg -q ref .git/HEAD && rg -q words";
    world.repeat([
      fails(`echo y | greet world${ending}`, "bash: line 1: greet: command not found", 127),
      ok(`echo y | greet2 world${ending}`),
    ]);
    world.installTool("greet2", "read answer");
    world.write("file", "words\n");
    const { verdict, runs } = await advice(world);
    expect([verdict, runs[1].exitCode]).toEqual(["confirmed", 0]);
  });
});

describe("the shell of a replay", () => {
  test("is the agent's zsh with its client's options, whatever the user's is now", async () => {
    const world = createWorld();
    world.repeat([fails("echo ===; grep -rn foo --include=*.ts .", "===\n(eval):1: no matches found: --include=*.ts")]);
    const flywheel = await world.harvested({ SHELL: "/bin/bash" });
    const [{ endings }] = (await flywheel.calibrate({ repeats: 2 })).witnesses;
    expect(endings).toEqual([{ exitCode: 1, signature: flywheel.clusters()[0].signature, runs: 2 }]);
  });

  test("proves the advice to quote a pattern", async () => {
    const world = createWorld();
    world.write("src/a.ts", "foo\n");
    world.write(".env", "foo\n");
    world.repeat([
      fails("grep -rn foo --include=*.ts .", "(eval):1: no matches found: --include=*.ts"),
      ok("grep -rn foo --include='*.ts' .", "./src/a.ts:1:foo"),
    ]);
    expect((await advice(world)).verdict).toBe("confirmed");
  });

  test("is the agent's bash for a user of zsh", async () => {
    const world = createWorld();
    world.repeat(GREET_MISTAKE);
    expect((await advice(world, { SHELL: "/usr/bin/zsh" })).runs[0].output).toMatch(/bash: .*greet: command not found/);
  });

  test("cannot stand in for a program that the client builds in", async () => {
    const world = createWorld();
    world.repeat([fails("find . -newermt yesterday", "bfs: error: Invalid timestamp.")]);
    const flywheel = await world.harvested();
    const { witnesses } = await flywheel.calibrate({ cluster: flywheel.clusters()[0].id, repeats: 2 });
    expect(witnesses).toMatchObject([{ stability: "could_not_run", detail: expect.stringContaining("bfs") }]);
  });

  test("expands `=word` if the agent's did", async () => {
    const world = createWorld();
    world.repeat([fails("echo ===", "(eval):1: == not found")]);
    const [witness] = (await (await world.harvested()).calibrate({ repeats: 2 })).witnesses;
    expect(witness).toMatchObject({ detail: null, endings: [{ exitCode: 1, runs: 2 }] });
  });
});

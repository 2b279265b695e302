import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  CLIENTS,
  clientNamed,
  clientsWith,
  HOOKED_CLIENTS,
  LOCAL_CLIENTS,
  PROTECTED_PATHS,
} from "../../../src/clients/registry.js";
import { hookWordsOf } from "../../../src/clients/shared/hooks/command.js";
import { installedEntries } from "../../../src/clients/shared/hooks/settings.js";
import { stopMessage } from "../../../src/core/model/guard-message.js";
import { probeHook } from "../../../src/fix/delivery/hook-probe.js";
import { isOffLimits } from "../../../src/fix/gate/paths.js";
import { createRecordingFinder, readHistory } from "../../../src/measure/trial/transcript.js";
import { writeSessions } from "../../support/client-samples.js";
import { prompt } from "../../support/transcripts.js";
import { createWorld, GREET_MISTAKE, ROOT, SCRIPT_MISTAKE } from "../../support/world.js";

/** What each part of a client's description must do. `conformance.test.ts` has the same for its reader. */

const named = (clients) => clients.map((client) => [client.displayName, client]);
const machineOf = (world) => ({ env: world.env, userHome: world.home, platform: process.platform });

async function worldWith(client, mistake, sessions = 3) {
  const world = createWorld();
  world.write("greet.sh", "echo hello\n");
  await writeSessions(world, client, [prompt("Say hello"), ...mistake], sessions);
  return world;
}

describe("the registry", () => {
  test("lists every folder, under the folder's name", () => {
    const folders = readdirSync(join(ROOT, "src/clients")).filter((name) => !/^shared$|\.ts$/.test(name));
    expect(CLIENTS.map(({ name }) => name).sort()).toEqual(folders.sort());
  });

  test("gives no two clients one name, program or hook argument", () => {
    expect(CLIENTS.map(({ name }) => clientNamed(name))).toEqual(CLIENTS);
    for (const words of [
      LOCAL_CLIENTS.map(({ program }) => program),
      HOOKED_CLIENTS.map(({ hooks }) => hooks.argument),
    ])
      expect([...new Set(words)]).toEqual(words);
  });

  test("keeps the arguments that installed hooks pass", () => {
    expect(Object.fromEntries(HOOKED_CLIENTS.map(({ name, hooks }) => [name, hooks.argument]))).toMatchObject({
      "claude-code": "command-cwd",
      codex: "session-cwd",
      "gemini-cli": "gemini-cli",
    });
  });

  test("puts no reader into the hook program", () => {
    const bundle = readFileSync(join(ROOT, "dist/flywheel-hook.cjs"), "utf8");
    const patterns = CLIENTS.flatMap(({ transcripts }) => transcripts.companions?.source ?? []);
    expect(patterns.filter((source) => bundle.includes(source))).toEqual([]);
  });
});

describe.each(named(LOCAL_CLIENTS))("the folders and instructions of %s", (_title, client) => {
  const filesLoadedIn = async (flywheel, world) =>
    (await flywheel.instructions.list({ project: world.project, agent: client.name })).clients[0].files;

  test("its sessions are found, and told from another client's", async () => {
    const flywheel = (await worldWith(client, GREET_MISTAKE, 1)).open();
    const other = CLIENTS.find((each) => each !== client);
    expect(flywheel.clusters({ agent: client.name })).toMatchObject([{ signature: "command-not-found:greet" }]);
    expect(flywheel.clusters({ agent: other.name })).toEqual([]);
  });

  test.each([
    ["project", SCRIPT_MISTAKE],
    ["machine", GREET_MISTAKE],
  ])("a note for the %s lands in a file that it loads, and is undone", async (kind, mistake) => {
    const world = await worldWith(client, mistake);
    const { flywheel, fix } = await world.proposed({ kind: "note" });
    const path = client.instructions.noteFile({ kind, root: world.project }, machineOf(world));
    await flywheel.apply(fix.id, { approved: true });
    expect(await filesLoadedIn(flywheel, world)).toMatchObject([{ path, loads: "always", rules: [{ isNote: true }] }]);
    await flywheel.undo(fix.id);
    expect(existsSync(path)).toBe(false);
  });

  test("no environment fix may write its instructions or skills", () => {
    const world = createWorld();
    const scope = { kind: "project", root: world.project };
    const { noteFile, skillsFolder } = client.instructions;
    const paths = [noteFile(scope, machineOf(world)), join(skillsFolder(scope, machineOf(world)), "greet/run.sh")];
    expect(paths.filter((path) => !isOffLimits(path, world.project, PROTECTED_PATHS))).toEqual([]);
  });

  test.each(["project", "machine"])("it lists a skill in its folder for the %s", async (kind) => {
    const world = createWorld();
    const folder = client.instructions.skillsFolder({ kind, root: world.project }, machineOf(world));
    const path = world.write(join(folder, "greet/SKILL.md"), "---\nname: greet\ndescription: Says hello.\n---\n");
    expect(await filesLoadedIn(world.open(), world)).toMatchObject([{ path, kind: "skill", loads: "always" }]);
  });
});

describe.each(named(HOOKED_CLIENTS))("the hooks of %s", (_title, client) => {
  const { name: agent, hooks } = client;

  test("are installed once, beside the user's own settings, and removed without a trace", async () => {
    const world = createWorld();
    const theirs = '{\n  "theme": "dark"\n}\n';
    const path = world.write(join(client.folders.config(machineOf(world)), hooks.file), theirs);
    const flywheel = world.open();
    expect(await flywheel.installHook()).toMatchObject([{ agent, path, installed: true, changed: true }]);
    expect(await flywheel.installHook()).toMatchObject([{ changed: false }]);
    expect(Object.keys(JSON.parse(world.read(path)).hooks)).toEqual(Object.values(hooks.events));
    await flywheel.uninstallHook();
    expect(world.read(path)).toBe(theirs);
  });

  test("stop a guarded command, in the client's own form, and let others through", async () => {
    const world = await worldWith(client, GREET_MISTAKE);
    const { flywheel, fix } = await world.proposed({ kind: "guard" });
    await flywheel.apply(fix.id, { approved: true });
    const [{ path }] = await flywheel.installHook({ agent });
    const entry = installedEntries(world.read(path), path).find(({ event }) => event === hooks.events.PreToolUse);
    const send = (command) => {
      const event = { hook_event_name: entry.event, session_id: "s", cwd: world.project, tool_name: hooks.shellTool };
      const input = JSON.stringify({ ...event, tool_input: { command } });
      return spawnSync("/bin/sh", ["-c", entry.command], { input, env: world.env, encoding: "utf8" });
    };
    expect(JSON.parse(send("greet you").stdout)).toEqual(hooks.deny(stopMessage(fix.cluster, fix.advice)));
    expect(send("greet2 you")).toMatchObject({ status: 0, stdout: "", stderr: "" });
    expect(probeHook(hookWordsOf(entry.command), client, machineOf(world))).toEqual({});
  });
});

describe.each(named(clientsWith("headless")))("headless runs of %s", (_title, client) => {
  const session = { address: "http://127.0.0.1:4555", key: "dummy-key", isSubscription: false, model: "some-model" };

  test("go to the gateway, with its key and the chosen model", () => {
    const command = JSON.stringify(client.headless.start(session));
    for (const value of [session.address, session.key, session.model]) expect(command).toContain(value);
  });

  test("are given the instruction file that a note would go into", () => {
    const world = createWorld();
    const noteFile = client.instructions.noteFile({ kind: "project", root: world.project }, machineOf(world));
    expect(join(world.project, client.headless.instructionFile)).toBe(noteFile);
  });
});

describe.each(named(clientsWith("history")))("the history of %s", (_title, client) => {
  test("is cut before a call's reply, and handed to a headless run", async () => {
    const world = await worldWith(client, GREET_MISTAKE, 1);
    const [episode] = world.open().episodes();
    const { prompt: text, cuts } = createRecordingFinder(machineOf(world))({ ...episode, subagent: null });
    const history = readHistory([...cuts.values()][1]);
    expect(text).toBe("Say hello");
    expect([history.includes("greet world"), history.includes("greet2 world")]).toEqual([true, false]);
    const { files } = client.headless.start({ address: "", key: "", history });
    expect(files.filter((file) => file.text.includes("greet world"))).toHaveLength(1);
  });
});

describe.each(named(clientsWith("writer")))("%s as a writer", (_title, { program }) => {
  test("says when its program is missing, and passes on what it said when it fails", async () => {
    const world = createWorld();
    world.repeat(GREET_MISTAKE.slice(0, 1));
    const flywheel = await world.harvested({ PATH: world.tools });
    const propose = () => flywheel.propose(flywheel.clusters()[0].id, { llm: program });
    await expect(propose()).rejects.toMatchObject({ code: "unavailable", message: expect.stringContaining(program) });
    world.installTool(program, "echo 'not signed in' >&2; exit 1");
    await expect(propose()).rejects.toMatchObject({
      code: "writer_failed",
      message: expect.stringContaining("not signed in"),
    });
  });
});

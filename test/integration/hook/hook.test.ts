import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { beforeEach, describe, expect, test } from "vitest";
import { HOOKS } from "../../../src/clients/claude-code/hooks.js";
import { withHooks, withoutHooks } from "../../../src/clients/shared/hooks/settings.js";
import { skipStoreCopies } from "../../support/store-copies.js";
import { createWorld, GREET_MISTAKE } from "../../support/world.js";

const settingsPath = (world) => join(world.home, ".claude/settings.json");

beforeEach(skipStoreCopies);

describe("enforcing a guard", () => {
  async function setUp() {
    const world = createWorld();
    // The hook gets none of this environment, so its command must carry the awkward path itself.
    world.env.FLYWHEEL_HOME = join(world.home, "it's my $tore!");
    world.repeat(GREET_MISTAKE);
    const { flywheel, fix } = await world.proposed({ kind: "guard" });
    await flywheel.apply(fix.id, { approved: true });
    await flywheel.installHook();
    const [{ command }] = JSON.parse(world.read(settingsPath(world))).hooks.PreToolUse[0].hooks;
    const send = (input) =>
      spawnSync("/bin/sh", ["-c", command], { input, env: { HOME: world.home }, encoding: "utf8" });
    const isStopped = (text, more = {}) => {
      const event = {
        hook_event_name: "PreToolUse",
        session_id: "s",
        cwd: world.project,
        tool_name: "Bash",
        tool_input: { command: text },
        ...more,
      };
      const { status, stdout } = send(JSON.stringify(event));
      expect(status).toBe(0);
      return stdout !== "" && JSON.parse(stdout).hookSpecificOutput.permissionDecision === "deny";
    };
    return { world, flywheel, fix, send, isStopped };
  }

  test("stops a call once in a session, and lets the identical retry through", async () => {
    const { isStopped } = await setUp();
    expect([isStopped("greet a"), isStopped("greet b"), isStopped("greet a"), isStopped("greet a")]).toEqual([
      true,
      true,
      false,
      false,
    ]);
    expect(isStopped("greet a", { session_id: "another" })).toBe(true);
  });

  test("stops a program however the shell's quoting spells it", async () => {
    const { isStopped } = await setUp();
    const spellings = ['"greet" a', "g're'\\et a", "gre\\\net a", "$'\\x67reet' a", "bash -c 'timeout 5 greet a'"];
    expect(spellings.filter((command) => !isStopped(command))).toEqual([]);
  });

  test("leaves other commands, tools and projects alone, and everything once it is undone", async () => {
    const { flywheel, fix, isStopped } = await setUp();
    expect([
      isStopped("greet2 a"),
      isStopped("greet a", { tool_name: "Task" }),
      isStopped("greet a", { cwd: "/other" }),
    ]).toEqual([false, false, false]);
    await flywheel.undo(fix.id);
    expect(isStopped("greet a")).toBe(false);
  });

  test("an edited guard file fails the ledger's check", async () => {
    const { world, flywheel, fix } = await setUp();
    const path = join(flywheel.home, "guards", `${fix.id}.json`);
    world.write(path, world.read(path).replaceAll("greet2", "other"));
    expect(flywheel.verifyLedger().problems).toMatchObject([{ message: expect.stringContaining(path) }]);
  });

  test("fails open on a bad event, and when it could not remember the stop", async () => {
    const { world, flywheel, send, isStopped } = await setUp();
    expect(send("not json")).toMatchObject({ status: 0, stdout: "", stderr: expect.stringContaining("flywheel hook") });
    world.write(join(flywheel.home, "stopped"), "a file where the folder should be");
    expect(isStopped("greet a")).toBe(false);
  });
});

describe("installing", () => {
  const THEIRS = { matcher: "Edit", hooks: [{ type: "command", command: "lint" }] };
  const parse = (world) => JSON.parse(world.read(settingsPath(world)).replace("\uFEFF", ""));

  test.each([
    "",
    "{}",
    '\uFEFF{\r\n\t"model": "opus"\r\n}\r\n',
    JSON.stringify({ env: { A: "é" }, hooks: { Stop: [], PreToolUse: [THEIRS] } }),
    JSON.stringify({ hooks: { PreToolUse: [THEIRS] } }, null, 4),
  ])("into %j adds each entry once however often it runs, and uninstalling restores the bytes", async (content) => {
    const world = createWorld();
    world.write(settingsPath(world), content);
    const before = content === "" ? {} : parse(world);
    const flywheel = world.open();
    expect([(await flywheel.installHook())[0].changed, (await flywheel.installHook())[0].changed]).toEqual([
      true,
      false,
    ]);
    const PreToolUse = [...(before.hooks?.PreToolUse ?? []), expect.objectContaining({ matcher: "Bash" })];
    const ours = { hooks: [expect.objectContaining({ command: expect.stringContaining("flywheel-hook") })] };
    const recorders = { PostToolUseFailure: [{ matcher: "Bash", ...ours }], UserPromptSubmit: [ours], Stop: [ours] };
    const enrollers = { SessionStart: [ours], SubagentStart: [ours], SessionEnd: [ours] };
    expect(parse(world)).toEqual({ ...before, hooks: { ...before.hooks, PreToolUse, ...recorders, ...enrollers } });
    await flywheel.uninstallHook();
    expect(world.read(settingsPath(world))).toBe(content);
  });

  test("uninstalling keeps later changes, and removes a file that held only our entry", async () => {
    const world = createWorld();
    const flywheel = world.open();
    await flywheel.installHook();
    await flywheel.uninstallHook();
    expect(existsSync(settingsPath(world))).toBe(false);

    await flywheel.installHook();
    world.write(
      settingsPath(world),
      JSON.stringify({ model: "opus", hooks: { PreToolUse: [...parse(world).hooks.PreToolUse, THEIRS] } }),
    );
    await flywheel.uninstallHook();
    expect(parse(world)).toEqual({ model: "opus", hooks: { PreToolUse: [THEIRS] } });
  });

  test("in any layout, our entries go in, and come out again leaving the rest as typed", () => {
    const groups = fc.array(fc.constant(THEIRS), { minLength: 1, maxLength: 2 });
    const hooks = fc.oneof(
      fc.record({ Stop: groups }),
      fc.record({ PreToolUse: groups }),
      fc.record({ PreToolUse: groups, Stop: groups }),
    );
    const settings = fc.record(
      { model: fc.string(), hooks, permissions: fc.jsonValue({ maxDepth: 2 }) },
      { requiredKeys: ["model"] },
    );
    fc.assert(
      fc.property(settings, fc.constantFrom(0, 2, "\t"), fc.constantFrom("\n", "\r\n"), (value, indent, eol) => {
        const text = JSON.stringify(value, null, indent).replaceAll("\n", eol);
        const installed = withHooks(text, "settings.json", "node flywheel-hook.cjs", HOOKS);
        expect(JSON.parse(installed).hooks.PreToolUse.at(-1).hooks[0].command).toBe("node flywheel-hook.cjs");
        expect(withoutHooks(installed, "settings.json")).toBe(text);
      }),
    );
  });

  test("an entry from another copy of Flywheel is replaced, not doubled", async () => {
    const world = createWorld();
    await world.open({ FLYWHEEL_HOME: join(world.root, "old") }).installHook();
    await world.open().installHook();
    expect(parse(world).hooks.PreToolUse).toMatchObject([
      { hooks: [{ command: expect.stringContaining(world.env.FLYWHEEL_HOME) }] },
    ]);
  });

  test("an entry stays where it is when the missing ones are added", async () => {
    const world = createWorld();
    const flywheel = world.open();
    const [{ path }] = await flywheel.installHook({ agent: "codex" });
    const { hooks } = JSON.parse(world.read(path));
    expect(Object.keys(hooks).join(" ")).toBe("PreToolUse UserPromptSubmit Stop SessionStart SubagentStart SessionEnd");
    const PreToolUse = [...hooks.PreToolUse, THEIRS];
    world.write(path, JSON.stringify({ hooks: { PreToolUse } }));
    expect(flywheel.hooks()).toMatchObject([{ installed: true, recording: false, enrolling: false }]);
    expect(await flywheel.installHook()).toMatchObject([{ changed: true, recording: true }]);
    expect(JSON.parse(world.read(path)).hooks).toEqual({ ...hooks, PreToolUse });
    await flywheel.uninstallHook();
    expect(JSON.parse(world.read(path))).toEqual({ hooks: { PreToolUse: [THEIRS] } });
  });

  test.each(['{\n"model": ', "[]", "null", '{"hooks": []}', '{"hooks": {"Stop": {}}}'])(
    "refuses %j and leaves it alone",
    async (content) => {
      const world = createWorld();
      world.write(settingsPath(world), content);
      await expect(world.open().installHook()).rejects.toMatchObject({ code: "bad_input" });
      expect(world.read(settingsPath(world))).toBe(content);
    },
  );
});

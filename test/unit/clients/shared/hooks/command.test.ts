import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { quote } from "shell-quote";
import { describe, expect, test } from "vitest";
import { hookedClientNamed } from "../../../../../src/clients/registry.js";
import { hookCommand, hookWordsOf } from "../../../../../src/clients/shared/hooks/command.js";
import { stableNodePath } from "../../../../../src/platform/system/package.js";
import { createWorld, ROOT } from "../../../../support/world.js";

const SCRIPT = join(ROOT, "dist/flywheel-hook.cjs");

function link(target, path) {
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, path);
  return path;
}

describe("the Node that a saved command names", () => {
  test("is a link that outlasts an upgrade, and never one shell's own", () => {
    const world = createWorld();
    const at = (name) => join(world.root, name);
    const running = world.write(at("brew/Cellar/node@22/22.1.0/bin/node"), "");
    const nodeWith = (...folders) => stableNodePath({ env: { PATH: folders.map(at).join(":") } }, running);
    for (const folder of ["brew/bin", "fnm_multishells/12_34/bin"]) link(running, at(`${folder}/node`));
    world.write(at("other/node"), "");

    const passedOver = ["fnm_multishells/12_34/bin", "brew/Cellar/node@22/22.1.0/bin", "other", "absent"];
    expect(nodeWith(...passedOver, "brew/bin")).toBe(at("brew/bin/node"));
    expect(nodeWith(...passedOver)).toBe(running);
    link(at("brew/Cellar/node@22/22.1.0"), at("brew/opt/node@22"));
    expect(nodeWith(...passedOver)).toBe(at("brew/opt/node@22/bin/node"));
  });

  test("replaces Node's real path in an entry, which is still ours", async () => {
    const world = createWorld();
    const flywheel = world.open();
    const entry = (node) => ({ hooks: [{ command: quote([node, SCRIPT, flywheel.home, "command-cwd"]) }] });
    const settings = JSON.stringify({ hooks: { PreToolUse: [entry(process.execPath)] } });
    const path = world.write(join(world.home, ".claude/settings.json"), settings);
    const node = join(world.tools, "node");
    expect(flywheel.hooks()).toMatchObject([{ installed: true }]);
    await flywheel.installHook();
    expect(JSON.parse(world.read(path)).hooks.PreToolUse).toMatchObject([entry(node)]);
  });
});

test("on Windows a client that uses PowerShell gets a call, and any command is read back as it was meant", () => {
  const commandFor = (agent, home, platform) => hookCommand(SCRIPT, home, agent, { env: {}, platform });
  const [claude, codex, gemini] = ["claude", "codex", "gemini"].map((name) =>
    commandFor(hookedClientNamed(name), "C:\\O'Neil $x", "win32"),
  );
  expect(gemini).toBe(`& '${process.execPath}' '${SCRIPT}' 'C:\\O''Neil $x' 'gemini-cli'`);
  expect([claude[0], codex[0]]).toEqual(["/", "&"]);

  const homes = fc.string({ unit: fc.constantFrom(..."a \\'’\"$&é"), minLength: 1 });
  fc.assert(
    fc.property(homes, fc.constantFrom("win32", "linux"), (home, platform) => {
      expect(hookWordsOf(commandFor(hookedClientNamed("gemini"), home, platform))?.[2]).toBe(home);
    }),
  );
});

describe("settings that the client cannot parse", () => {
  const FILES = { claude: ".claude/settings.json", codex: ".codex/hooks.json", gemini: ".gemini/settings.json" };
  const comment = (text) => `// mine\n${text}`;
  const comma = (text) => text.replace(/\s*}\s*$/, ",\n}");
  const mark = (text) => `\uFEFF${text}`;

  test.each([
    ["claude", "a comment at line 1", comment],
    ["claude", "a trailing comma", comma],
    ["codex", "a comment", comment],
    ["codex", "a byte-order mark", mark],
    ["gemini", "a trailing comma", comma],
    ["gemini", "a byte-order mark", mark],
  ])("%s with %s: nothing is installed, a hook there is broken, and it can be removed", async (agent, fault, spoil) => {
    const world = createWorld();
    const flywheel = world.open();
    const path = world.write(join(world.home, FILES[agent]), spoil('{"a": 1}'));
    await expect(flywheel.installHook({ agent })).rejects.toThrow(fault);
    expect(world.read(path)).toBe(spoil('{"a": 1}'));

    world.write(path, '{"a": 1}');
    await flywheel.installHook({ agent });
    world.write(path, spoil(world.read(path)));
    expect(flywheel.status().hookFaults).toMatchObject([{ state: "broken", detail: expect.stringContaining(fault) }]);
    await flywheel.uninstallHook({ agent });
    expect(world.read(path)).not.toContain("flywheel-hook");
  });

  test("are not those with a comment for Gemini CLI, which allows one", async () => {
    const world = createWorld();
    const path = world.write(join(world.home, FILES.gemini), comment("{}"));
    await world.open().installHook({ agent: "gemini" });
    expect(world.read(path)).toMatch(/^\/\/ mine\n.*flywheel-hook/s);
  });
});

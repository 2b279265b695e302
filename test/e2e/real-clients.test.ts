import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { runClaudeCode, runCodex } from "../support/real-clients.js";
import { createWorld, GREET_SCRIPT, OWN_AGENTS_MD, OWN_CLAUDE_MD, SCRIPT_MISTAKE, snapshot } from "../support/world.js";

const NOTE = "Use `greet2`, not `greet`:";
const lines = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

describe.runIf(process.platform === "linux")("with the real CLIs and a scripted model", () => {
  test.each([
    { agent: "claude-code", session: runClaudeCode, instructions: OWN_CLAUDE_MD, settings: ".claude/settings.json" },
    { agent: "codex", session: runCodex, instructions: OWN_AGENTS_MD, settings: ".codex/hooks.json" },
  ])(
    "$agent: from a repeated mistake to a proven, undoable fix",
    async ({ agent, session, instructions, settings }) => {
      const world = createWorld();
      world.write(instructions, "# Demo\n\nKeep answers short.\n");
      world.write(join(world.home, settings), '{\n    "hooks": {}\n}');
      for (const ending of ["", " 2>&1 | tail -3", ""]) {
        expect(session(world, [`greet world${ending}`, `greet2 world${ending}`]).join()).not.toContain(NOTE);
      }
      const before = snapshot(world.project);

      const [step, ...others] = (await world.json(["loop", "--mode", "auto", "--apply"])).steps;
      expect(others).toEqual([]);
      expect(step).toMatchObject({
        result: "queued",
        cluster: {
          title: "`greet` is not on the PATH",
          sessions: 3,
          calls: 3,
          hidden: 1,
          agents: [agent],
          detour: { calls: 3, tokens: 1620 },
        },
        plan: { fix: { kind: "note" }, evidence: [{ method: "advice", verdict: "confirmed" }] },
      });
      await world.json(["apply", step.plan.fix.id, "--yes"]);
      expect(session(world, [])[0]).toContain(NOTE);

      const guard = await world.json(["propose", "--cluster", step.cluster.id, "--kind", "guard"]);
      expect((await world.json(["measure", guard.id])).evidence).toMatchObject([
        { method: "backtest", verdict: "confirmed" },
      ]);
      await world.json(["apply", guard.id, "--yes"]);
      await world.json(["hook", "install"]);
      const [, afterFirstTry, afterRetry] = session(world, [
        "greet world; touch ran",
        "greet world; touch ran",
        "rm ran",
      ]);
      expect(afterFirstTry).toContain(`[flywheel guard ${step.cluster.id}] ${NOTE}`);
      expect(afterFirstTry).not.toContain("command not found");
      expect(afterRetry).toContain("greet: command not found");

      await world.json(["harvest"]);
      const guarded = lines((await world.run(["export", "calls"])).stdout).slice(-3);
      expect(guarded.map(({ status, cluster }) => [status, cluster])).toEqual([
        ["failed", step.cluster.id],
        ["failed", step.cluster.id],
        ["ok", null],
      ]);

      await world.json(["undo", guard.id]);
      await world.json(["undo", step.plan.fix.id]);
      const afterUndo = session(world, ["greet world"]).join();
      expect(afterUndo).not.toContain(NOTE);
      expect(afterUndo).toContain("greet: command not found");
      await world.json(["hook", "uninstall"]);
      expect(snapshot(world.project)).toEqual(before);
      expect(world.read(instructions)).toBe("# Demo\n\nKeep answers short.\n");
      expect(world.read(join(world.home, settings))).toBe('{\n    "hooks": {}\n}');
      expect(await world.json(["ledger", "verify"])).toMatchObject({ ok: true, entries: 7 });
    },
  );

  test.each([
    { agent: "claude-code", session: runClaudeCode, failures: [{ exitCode: 3 }] },
    { agent: "codex", session: runCodex, failures: [] },
  ])(
    "$agent: the hook records the commit and branch, and tells the model nothing",
    async ({ agent, session, failures }) => {
      const world = createWorld();
      const git = (line) =>
        execFileSync("git", line.split(" "), { cwd: world.project, env: world.env, encoding: "utf8" });
      git("checkout -q -b topic");
      git("-c user.name=A -c user.email=a@example.com commit -q --allow-empty -m first");
      const checkout = { commit: git("rev-parse HEAD").trim(), branch: "topic" };
      await world.json(["hook", "install", "--agent", agent]);
      const requests = session(world, ["exit 3", "greet2 world"]);
      expect(requests).toHaveLength(3);
      expect(requests.join()).not.toContain("flywheel-hook");

      expect(await world.json(["promote"])).toMatchObject({ promoted: 0, waiting: 1 });
      await world.json(["harvest"]);
      expect(await world.json(["promote"])).toMatchObject({ promoted: 1, waiting: 0 });
      expect(await world.json(["episodes"])).toMatchObject([
        { ...checkout, capture: { start: { ...checkout, dirty: false }, end: checkout, failures } },
      ]);
    },
  );

  test.each(["AGENTS.md", "AGENTS.md CLAUDE.local.md", "AGENTS.md .claude/CLAUDE.md"])(
    "Claude Code loads the note, and all that it loaded before, in a project with %s",
    async (files) => {
      const world = createWorld();
      const marks = files.split(" ").map((file, index) => world.write(file, `MARK_${index}\n`) && `MARK_${index}`);
      const advice = "Use `sh ./greet.sh`";
      const loaded = () => {
        const [request] = runClaudeCode(world, []);
        return [...marks, advice].filter((text) => request.includes(text));
      };
      const before = loaded();
      world.write("greet.sh", GREET_SCRIPT);
      world.repeat(SCRIPT_MISTAKE);
      await world.json(["loop", "--apply"]);
      expect(before).not.toEqual([]);
      expect(loaded()).toEqual([...before, advice]);
      expect(existsSync(join(world.project, "CLAUDE.md"))).toBe(false);
    },
  );

  test("a directory that Claude Code really recorded becomes a confirmed note", async () => {
    const world = createWorld();
    world.write("CLAUDE.md", "# Demo\n");
    world.write("web/build.mjs", "console.log('built')\n");
    for (let index = 0; index < 3; index++) runClaudeCode(world, ["node build.mjs", "cd web && node build.mjs"]);
    await world.json(["loop", "--apply"]);
    expect(world.read("CLAUDE.md")).toContain("Run `node build.mjs` from `web/`, not from the project's root.");
  });
});

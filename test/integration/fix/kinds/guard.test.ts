import { spawnSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, expect, test } from "vitest";
import { skipStoreCopies } from "../../../support/store-copies.js";
import { fails, ok, PYTHON_MISTAKE } from "../../../support/transcripts.js";
import { createWorld, GREET_MISTAKE, GREET_SCRIPT, ROOT, SCRIPT_MISTAKE } from "../../../support/world.js";

/** Approves a guard for these sessions. `stopped` gives those of the commands that the real hook refuses. */
async function guarded(...sessions) {
  const world = createWorld();
  world.write("greet.sh", GREET_SCRIPT);
  for (const steps of sessions) world.repeat(steps, 2);
  const { flywheel, fix } = await world.proposed({ kind: "guard" });
  await flywheel.apply(fix.id, { approved: true });
  let count = 0;
  const isStopped = (command) => {
    const event = { hook_event_name: "PreToolUse", session_id: `s${count++}`, cwd: world.project, tool_name: "Bash" };
    const args = [join(ROOT, "dist/flywheel-hook.cjs"), flywheel.home, "command-cwd"];
    const input = JSON.stringify({ ...event, tool_input: { command } });
    const { stdout, stderr } = spawnSync(process.execPath, args, { env: world.env, input, encoding: "utf8" });
    expect(stderr).toBe("");
    return stdout.includes('"deny"');
  };
  return { world, stopped: (...commands) => commands.filter(isStopped) };
}

beforeEach(skipStoreCopies);

describe("a guard stops the mistake and nothing else", () => {
  test("for a missing module, only the scripts that lacked it", async () => {
    const lacking = (args) => [
      fails(`python3 ${args}`, "ModuleNotFoundError: No module named 'yaml'"),
      ok(`source .venv/bin/activate && python3 ${args}`),
    ];
    const { stopped } = await guarded(lacking("load.py"), lacking("dump.py a"), lacking("- <<EOF\nimport yaml\nEOF"));
    const others = ["python3 other.py", "python3 -c 'print(1)'", "python3 -m json.tool", "python3 - <<EOF\n1\nEOF"];
    expect(stopped("python3 load.py", "python3 dump.py b", ...others)).toEqual([
      "python3 load.py",
      "python3 dump.py b",
    ]);
  });

  test("for a module that one test file lacks, not the whole runner", async () => {
    const [failed, other] = ["python3 -m pytest tests/test_a.py", "python3 -m pytest tests/test_b.py"];
    const { stopped } = await guarded([
      fails(failed, "E   ModuleNotFoundError: No module named 'yaml'", 2),
      ok(`PYTHONPATH=vendor ${failed}`),
    ]);
    expect(stopped(failed, other)).toEqual([failed]);
  });

  test("not a command whose file has since been made", async () => {
    const error = "python3: can't open file '/app/gen.py': [Errno 2] No such file or directory";
    const { world, stopped } = await guarded([fails("python3 gen.py", error, 2), ok("cd tools && python3 gen.py")]);
    expect(stopped("python3 gen.py")).toHaveLength(1);
    world.write("gen.py", "");
    expect(stopped("python3 gen.py")).toEqual([]);
  });

  test("for a missing script, only in the folder that lacks it", async () => {
    const { stopped } = await guarded([
      fails("npm run lint", 'npm error Missing script: "lint"'),
      ok("npm run lint:all"),
    ]);
    expect(stopped("npm run lint", "cd web && npm run lint")).toEqual(["npm run lint"]);
  });

  test("not a line that may cure the failure first", async () => {
    const { stopped } = await guarded(SCRIPT_MISTAKE);
    const cures = ["chmod +x greet.sh && ", "chmod -R u+x .; ", "make setup\n", "test -x greet.sh && "];
    const mistakes = ["./greet.sh", "ls && ./greet.sh", "./greet.sh || echo failed"];
    expect(stopped(...cures.map((cure) => `${cure}./greet.sh`), "./greet.sh || sh greet.sh", ...mistakes)).toEqual(
      mistakes,
    );
  });

  test("not a script that has since been made executable", async () => {
    const { world, stopped } = await guarded(SCRIPT_MISTAKE);
    chmodSync(join(world.project, "greet.sh"), 0o755);
    expect(stopped("./greet.sh")).toEqual([]);
  });

  test("not a program that has since been installed", async () => {
    const { world, stopped } = await guarded(GREET_MISTAKE);
    expect(stopped("greet you", "brew install greet && greet you")).toEqual(["greet you"]);
    world.installTool("greet", "true");
    expect(stopped("greet you")).toEqual([]);
  });
});

describe("a program that works in another project", () => {
  function missingInTwoProjects() {
    const world = createWorld();
    world.repeat(PYTHON_MISTAKE, 3);
    world.repeat(PYTHON_MISTAKE, 2, { cwd: "/work/api" });
    const useItElsewhere = () =>
      world.claude([ok("python job.py")], { cwd: "/work/ml", start: "2026-01-05T10:00:00Z" });
    return { world, useItElsewhere };
  }

  test("gets a guard for the project that lacks it, and not for the machine", async () => {
    const { world, useItElsewhere } = missingInTwoProjects();
    useItElsewhere();
    const { fix } = await world.proposed({ kind: "guard" });
    expect(fix.scope).toEqual({ kind: "project", root: world.project });
  });

  test("refutes a guard for the machine, though it last worked before the failures began", async () => {
    const { world, useItElsewhere } = missingInTwoProjects();
    const { flywheel, fix } = await world.proposed({ kind: "guard" });
    expect(fix.scope.kind).toBe("machine");
    await flywheel.measure(fix.id);
    await flywheel.apply(fix.id);

    useItElsewhere();
    await flywheel.harvest();
    expect((await flywheel.measure(fix.id))[0].verdict).toBe("refuted");
    expect((await flywheel.status()).unapproved).toMatchObject([{ objections: [{ code: "stops_working_calls" }] }]);
    await expect(flywheel.apply(fix.id, { approved: true })).rejects.toThrow("would have stopped 1 call that worked");
  });
});

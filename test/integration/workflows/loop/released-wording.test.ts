import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { releasedHome, SHOWN } from "../../../support/released-home.js";

const { safe, unapproved, rejected, guard } = SHOWN.names;
const clusterOf = (id) => SHOWN.fixes.find((fix) => fix.id === id).cluster;

describe("a fix in the wording of 968cbec is the same fix as the one that would be derived now", () => {
  test("so the loop makes none again, and a note can still be undone", () => {
    const world = releasedHome();
    const notes = world.read("CLAUDE.md");
    const { steps } = world.json(["loop", "--mode", "review"]);
    const stepFor = (id) => steps.find(({ cluster }) => cluster.id === clusterOf(id));
    expect(stepFor(safe).result).toBe("already_fixed");
    expect(stepFor(rejected).result).toBe("rejected");
    expect(stepFor(unapproved)).toMatchObject({ result: "queued", plan: { fix: { id: unapproved } } });
    expect(world.json(["fixes"])).toHaveLength(SHOWN.fixes.length);
    expect(world.read("CLAUDE.md")).toBe(notes);

    world.json(["undo", safe]);
    expect(world.read("CLAUDE.md")).not.toContain("greet.sh");
    expect(world.json(["ledger", "verify"]).ok).toBe(true);
  });

  test("so `propose` gives the stored one, and a rejection or a note in place holds against the new words", () => {
    const world = releasedHome();
    const propose = (id, ...flags) => ["propose", "--cluster", clusterOf(id), ...flags];
    expect(world.json(propose(unapproved)).id).toBe(unapproved);
    expect(world.json(propose(guard, "--kind", "guard")).id).toBe(guard);

    // Another file makes another id, with today's words.
    writeFileSync(join(world.project, "CLAUDE.local.md"), "# Mine\n");
    const elsewhere = ["--target", "CLAUDE.local.md"];
    expect(world.run(propose(rejected, ...elsewhere)).stderr).toContain(`rejected this fix as ${rejected}`);
    const { fix, gate } = world.json(["show", world.json(propose(safe, ...elsewhere)).id]);
    expect(fix.advice).toMatch(/^Use `sh \.\/greet\.sh`, not/);
    expect(gate).toMatchObject({ ruling: "block", objections: [{ code: "already_said" }] });
  });
});

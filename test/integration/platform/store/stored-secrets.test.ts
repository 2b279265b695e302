import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Libsql from "libsql";
import { describe, expect, test, vi } from "vitest";
import * as redaction from "../../../../src/core/redact/redact.js";
import { drafting, edit } from "../../../support/drafts.js";
import { MISSED_SECRETS, releasedHome, SHOWN } from "../../../support/released-home.js";
import { fails, ok, prompt } from "../../../support/transcripts.js";
import { createWorld, GREET_MISTAKE } from "../../../support/world.js";

const SECRET = "Zq7xzq19Zq";

/** The files that hold one of the secrets, as it is or in base64, as the journal keeps text. */
function filesWith(home: string, secrets: readonly string[]): string[] {
  const encodings = (secret: string): string[] => [0, 1, 2].map((at) => btoa(secret.slice(at, at + 6)));
  const forms = secrets.flatMap((secret) => [secret, secret.toLowerCase(), ...encodings(secret)]);
  return readdirSync(home, { recursive: true, encoding: "utf8" }).filter((name) => {
    const content = statSync(join(home, name)).isFile() ? readFileSync(join(home, name), "latin1") : "";
    return forms.some((form) => content.includes(form));
  });
}

function execute(home: string, sql: string): void {
  const db = new Libsql(join(home, "flywheel.db"));
  db.exec(sql);
  db.close();
}

describe("the home that 968cbec wrote", () => {
  test("has its secrets gone from every file as soon as it is open, and keeps the rest", () => {
    const world = releasedHome();
    const home = world.env.FLYWHEEL_HOME;
    expect(filesWith(home, MISSED_SECRETS)).toEqual(["atlas.html", "flywheel.db"]);
    const ledger = readFileSync(join(home, "ledger.jsonl"), "utf8");

    const flywheel = world.open();
    const states = (fixes): string[] => fixes.map(({ id, state, verdict }) => `${id} ${state} ${verdict}`).sort();
    expect(states(flywheel.fixes())).toEqual(states(SHOWN.fixes));
    expect(filesWith(home, MISSED_SECRETS)).toEqual([]);

    const labels = (episodes): string[] => [...episodes].map(({ id, label, tier }) => `${id} ${label} ${tier}`).sort();
    expect(labels(flywheel.episodes())).toEqual(labels(SHOWN.episodes));
    expect([...flywheel.calls()].map(({ input }) => input)).toContain("sqlplus scott/[REDACTED]@orcl");
    expect(flywheel.verifyLedger()).toMatchObject({ ok: true });
    expect(readFileSync(join(home, "ledger.jsonl"), "utf8").startsWith(ledger)).toBe(true);
  });

  test("can still prove and undo the fix that held one, and a harvest brings none back", () => {
    const world = releasedHome();
    const fix = SHOWN.names.withSecret;
    world.json(["harvest"]);
    expect(world.json(["measure", fix]).evidence).toMatchObject([{ verdict: "confirmed" }]);
    world.json(["undo", fix]);
    expect(world.read("CLAUDE.md")).not.toContain("seed.sh");
    expect(world.json(["ledger", "verify"]).ok).toBe(true);
    expect(filesWith(world.env.FLYWHEEL_HOME, MISSED_SECRETS)).toEqual([]);
  });

  test("loses a secret where nothing marks it: in any table, in freed pages and in the other files", () => {
    const world = releasedHome();
    const home = world.env.FLYWHEEL_HOME;
    const record = JSON.stringify({ detail: `denied for ${SECRET}` });
    execute(
      home,
      `UPDATE calls SET input = 'ldapsearch -w ${SECRET}' WHERE rowid = 1;
       UPDATE signatures SET subject = lower('${SECRET}'), title = 'Denied for ${SECRET.slice(0, 9)}…';
       UPDATE gold_labels SET evidence = '["${SECRET}"]';
       INSERT INTO lesson_replies VALUES ('a', 'Try ${SECRET}');
       INSERT INTO run_parts VALUES ('a', '${record}');
       INSERT INTO imported_records (id, kind, content) VALUES ('a', 'patch', '${record}');
       CREATE TABLE gone AS SELECT input FROM calls; DROP TABLE gone;`,
    );
    const files = [
      "schedule/last-tick.json",
      "schedule/tick.log",
      "rechecks/a.json",
      "captures/a.jsonl",
      "snapshots/a/b",
      "damaged/a",
    ];
    for (const folder of ["snapshots/a", "damaged"]) mkdirSync(join(home, folder), { recursive: true });
    for (const name of files) writeFileSync(join(home, name), `${record}\n`);

    expect(world.open().verifyLedger().ok).toBe(true);
    expect(filesWith(home, [SECRET, SECRET.slice(0, 9)])).toEqual([]);
    expect(readFileSync(join(home, "captures/a.jsonl"), "utf8")).toBe('{"detail":"denied for [REDACTED]"}\n');
  });

  test("keeps the ordinary text that is like a password", () => {
    const world = releasedHome();
    const passwords = ["Harbour2024", "Oracle", "123456", "deploy01", "Claude-Code"];
    const kept = [
      "ls teams/Harbour2024/src Harbour2024.sql old-Harbour2024 Harbour20245 Harbourmas…",
      "echo the oracle of Oracle",
      "git show ab123456cd",
      ...["id", "ssh", "su", "groups", "chown"].map((program) => `${program} deploy01`),
    ];
    const inputs = [passwords.map((each) => `ldapsearch -w ${each}`).join("; "), "./enter Harbour2024", ...kept];
    const updates = inputs.map((input, index) => `UPDATE calls SET input = '${input}' WHERE rowid = ${index + 1};`);
    execute(world.env.FLYWHEEL_HOME, updates.join(""));
    const flywheel = world.open();
    expect([...flywheel.calls()].map(({ input }) => input)).toEqual(
      expect.arrayContaining([...kept, "./enter [REDACTED]"]),
    );
    expect([...flywheel.episodes()].map(({ agent }) => agent)).not.toContain("[REDACTED]");
  });

  test("loses a secret whose digits a signature masked, and no checksum to the pieces of one", () => {
    const world = releasedHome();
    const home = world.env.FLYWHEEL_HOME;
    const check = "ssh-add SHA256:P1qbKGdx3NQOWmQqcXvTzkWpLbHjRtYd0kV";
    const masked = `denied for ${SECRET}, ${check}`.replace(/(?<!SHA\d*)\d+/g, "<n>");
    execute(
      home,
      `UPDATE calls SET input = 'ldapsearch -w ${SECRET}' WHERE rowid = 1;
       UPDATE calls SET input = '${check}' WHERE rowid = 2;
       UPDATE signatures SET subject = '${masked}';`,
    );
    expect([...world.open().calls()].map(({ input }) => input)).toContain(check);
    expect(filesWith(home, [SECRET.replace(/\d+/g, "<n>")])).toEqual([]);
  });

  test("has its copies redacted when its only secret is also a name", () => {
    const world = releasedHome();
    const home = world.env.FLYWHEEL_HOME;
    const flywheel = world.open();
    flywheel.fixes();
    flywheel.close();
    const command = "UPDATE calls SET input = 'ldapsearch -w harbour7', directory = '/srv/harbour7' WHERE rowid = 1";
    execute(home, `${command}; DELETE FROM redactions; VACUUM INTO '${join(home, "copies", "000009-whole.db")}'`);
    world.open().fixes();
    expect(filesWith(home, ["-w harbour7"])).toEqual([]);
  });

  test("does not have a fix that was tampered with vouched for by its redaction", () => {
    const world = releasedHome();
    const fix = SHOWN.names.withSecret;
    execute(
      world.env.FLYWHEEL_HOME,
      `UPDATE fixes SET content = json_set(content, '$.advice', 'x') WHERE id = '${fix}'`,
    );
    expect(world.open().verifyLedger().problems[0].message).toContain(`${fix} is not the one that was attested`);
  });
});

describe("a fix that landed with a secret in its own text", () => {
  /** Lands it under rules that know no secrets. Gives the home as it is next opened, after an upgrade. */
  async function upgraded(world, land) {
    const spies = (["redact", "redactFreeText"] as const).map((name) =>
      vi.spyOn(redaction, name).mockImplementation((text) => text),
    );
    const before = await world.harvested();
    const fix = await land(before, before.clusters()[0].id);
    await before.apply(fix.id, { approved: true });
    before.close();
    for (const spy of spies) spy.mockRestore();
    execute(world.env.FLYWHEEL_HOME, "DELETE FROM redactions");
    expect(filesWith(world.env.FLYWHEEL_HOME, [SECRET])).not.toEqual([]);
    const flywheel = world.open();
    expect(flywheel.verifyLedger()).toMatchObject({ ok: true, problems: [] });
    expect(filesWith(world.env.FLYWHEEL_HOME, [SECRET])).toEqual([]);
    return { flywheel, fix };
  }
  const setting = `DSN=app:${SECRET}@db:5432/shop`;
  const mistake = [
    fails(`${setting} true && greet`, "greet: DSN is not set"),
    ok(`${setting} true && ${setting} greet`),
  ];

  test("is undone from a note that has since been added to", async () => {
    const world = createWorld();
    world.write("CLAUDE.md", "# Rules\n");
    world.repeat(mistake);
    const { flywheel, fix } = await upgraded(world, (before, cluster) => before.propose(cluster, { kind: "note" }));
    world.write("CLAUDE.md", `Be brief.\n${world.read("CLAUDE.md")}`);
    await flywheel.undo(fix.id);
    expect(world.read("CLAUDE.md")).toBe("Be brief.\n# Rules\n");
    expect(filesWith(flywheel.home, [SECRET])).toEqual([]);
  });

  test("still names its culprit, and as a guard still verifies", async () => {
    const world = createWorld();
    world.repeat(mistake);
    const { flywheel } = await upgraded(world, (before, cluster) => before.propose(cluster, { kind: "guard" }));
    const [{ command, culprit }] = flywheel.fixes()[0].criterion.witnesses;
    expect(command.slice(culprit)).toBe("greet");
    expect(flywheel.cluster(flywheel.clusters()[0].id).occurrences[0].failure.culprit).toBe(culprit);
  });

  test("is undone from a project's file, with the password that the file has", async () => {
    const world = createWorld();
    const [find, replace] = [`a ${setting} b`, `c ${setting} d`];
    world.write("run.txt", `${find}\n`);
    world.repeat(GREET_MISTAKE);
    const { flywheel, fix } = await upgraded(world, async () =>
      (await drafting(world)).add(edit("run.txt", find, replace)),
    );
    await flywheel.undo(fix.id);
    expect(world.read("run.txt")).toBe(`${find}\n`);
    expect(flywheel.plan(fix.id).gate.objections).toContainEqual(expect.objectContaining({ code: "secret_in_text" }));
  });
});

describe("a password in a database URL", () => {
  const url = `postgres://app:${SECRET}@localhost/shop`;
  const seed = [
    fails(`./seed.sh ${url}`, "bash: line 1: ./seed.sh: Permission denied", 126),
    ok(`sh ./seed.sh ${url}`),
  ];

  test("does not keep the advice from being proven and landed", async () => {
    const world = createWorld();
    world.write("seed.sh", '#!/bin/sh\ncase "$1" in *[][]*) echo "invalid URL"; exit 1;; esac\n');
    world.write("CLAUDE.md", "# Rules\n");
    world.repeat(seed, 4);
    await world.open().loop({ apply: true });
    expect(world.open().fixes()).toMatchObject([{ state: "applied", verdict: "confirmed" }]);
    expect(filesWith(world.root, [SECRET]).filter((name) => !name.includes(".claude/projects"))).toEqual([]);
  });

  test("is no ground for refuting advice that fails without it", async () => {
    const world = createWorld();
    world.write("seed.sh", '#!/bin/sh\necho "wrong password"; exit 1\n');
    world.repeat(seed);
    const { flywheel, fix } = await world.proposed({ kind: "note" });
    expect(await flywheel.measure(fix.id)).toMatchObject([{ verdict: "could_not_run" }]);
  });

  test("is left out of the advice to set that URL", async () => {
    const world = createWorld();
    world.repeat([fails("migrate up", "error: DATABASE_URL is not set"), ok(`DATABASE_URL=${url} migrate up`)]);
    const { flywheel, fix } = await world.proposed({ kind: "note" });
    await flywheel.apply(fix.id, { approved: true });
    expect(world.read("CLAUDE.md")).toContain("Set `DATABASE_URL=postgres://app:[REDACTED]@localhost/shop` when");
  });
});

test("a password that was given in a prompt is removed from the commands that use it", async () => {
  const world = createWorld();
  world.claude([prompt(`the admin password is ${SECRET}`), fails(`./enter admin ${SECRET}`, `no entry for ${SECRET}`)]);
  expect(filesWith((await world.harvested()).home, [SECRET])).toEqual([]);
});

test("a name that a prompt gave as a password stays in the paths of later commands", async () => {
  const world = createWorld();
  const command = "ls teams/Harbour2024/src Harbour2024.sql";
  world.claude([prompt("the admin password is Harbour2024"), ok(command)]);
  expect([...(await world.harvested()).calls()].map(({ input }) => input)).toEqual([command]);
});

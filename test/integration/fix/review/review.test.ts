import { readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { beforeEach, describe, expect, test } from "vitest";
import { formOf, readForm } from "../../../../src/fix/review/edit.js";
import { skipStoreCopies } from "../../../support/store-copies.js";
import { onTerminal } from "../../../support/terminal.js";
import { fails, ok } from "../../../support/transcripts.js";
import { createWorld, GREET_MISTAKE } from "../../../support/world.js";

const SECRET = `ghp_${"aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"}`;
const PROMPT = "[q]uit? ";
/** A title, a clipboard write, a cleared screen and reversed text. */
const HOSTILE = "\u001b]0;owned\u0007\u001b]52;c;b3duZWQ=\u0007\u009b2J\u202e";

const mistake = (name) => [
  fails(`${name} world`, `bash: line 1: ${name}: command not found`, 127),
  ok("greet2 world", "hello world"),
];

/** A queued note for each mistake. Only `greet2` is installed. */
async function withQueue(mistakes = [GREET_MISTAKE]) {
  const world = createWorld();
  const target = world.write("CLAUDE.md", "# A\n");
  for (const steps of mistakes) world.repeat(steps);
  const flywheel = world.open();
  const loop = () => flywheel.loop({ mode: "review", kind: "note", target });
  await loop();
  const fixes = flywheel.review.queue();
  const ledger = () => readFileSync(flywheel.verifyLedger().path, "utf8");
  const stateOf = ({ id }) => flywheel.plan(id).fix.state;
  return { world, flywheel, review: flywheel.review, fixes, fix: fixes[0], target, loop, ledger, stateOf };
}

beforeEach(skipStoreCopies);

test("without a terminal it shows the problem, diff, gate and evidence, and a flag approves", async () => {
  const { world, flywheel, fix } = await withQueue();
  expect((await world.run(["review"])).stdout).toMatch(
    /3 failed calls in 3 sessions.*greet world.*evidence +advice.*gate.*\n\+- Use/s,
  );
  expect(await world.json(["review"])).toMatchObject([
    { fix: { id: fix.id }, problem: { calls: 3 }, fields: { advice: fix.advice }, evidence: [{ method: "advice" }] },
  ]);
  flywheel.ignore(fix.cluster);
  expect(flywheel.review.queue()).toEqual([]);
  for (const args of [
    ["--approve"],
    [fix.id, "--approve", "--reject"],
    [fix.id, "--reason", "x"],
    [fix.id, "--set", "x"],
  ])
    expect((await world.run(["review", ...args])).status).toBe(2);
  expect(world.read("CLAUDE.md")).toBe("# A\n");

  expect((await world.json(["review", fix.id, "--approve"])).fix.state).toBe("applied");
  expect(world.read("CLAUDE.md")).toContain(fix.advice);
  expect(flywheel.ledger.why(fix.id).decisions.at(-1)).toMatchObject({ event: "applied", decidedBy: "person" });
  expect(() => flywheel.review.reject(fix.id)).toThrow("is applied");
  expect(() => flywheel.review.edit(fix.id, { advice: "Other." })).toThrow("is applied");
});

test("approval never overrides a block", async () => {
  const { world, review, fix, target } = await withQueue();
  rmSync(target);
  symlinkSync(world.write(join(world.root, "outside.md"), "# A\n"), target);
  await expect(review.approve(fix.id)).rejects.toMatchObject({ code: "blocked" });
  expect(world.read("CLAUDE.md")).toBe("# A\n");
  expect([review.queue(), review.queue({ all: true })]).toMatchObject([[], [{ id: fix.id }]]);
});

test("a rejected fix stays out of the queue, keeps its reason redacted, and can be taken back", async () => {
  const { world, flywheel, review, fix, loop, ledger, stateOf } = await withQueue();
  const rejected = await world.json(["review", fix.id, "--reject", "--reason", `wrong tool, see ${SECRET}`]);
  expect(rejected).toMatchObject({ state: "rejected", rejection: "wrong tool, see [REDACTED]" });
  expect(review.reject(fix.id).rejection).toBe(rejected.rejection);
  await loop();
  expect([review.queue({ all: true }), stateOf(fix)]).toEqual([[], "rejected"]);
  await expect(review.approve(fix.id)).rejects.toMatchObject({ code: "blocked" });
  expect(JSON.stringify(await flywheel.brief(fix.cluster))).toContain(rejected.rejection);
  expect(ledger()).not.toContain("wrong tool");

  expect(await world.json(["review", fix.id, "--reopen"])).not.toHaveProperty("rejection");
  expect(() => review.reopen(fix.id)).toThrow("is not rejected");
  expect(review.queue()).toMatchObject([{ id: fix.id }]);
  await review.approve(fix.id);
  const { decisions, verified } = flywheel.ledger.why(fix.id);
  expect([decisions.map(({ event }) => event), verified]).toEqual([
    ["queued", "rejected", "reopened", "applied"],
    true,
  ]);
});

test.each([
  [{ kind: "note", advice: "Use greet2." }, { command: "greet2 world" }],
  [{ kind: "guard", advice: "Use greet2.", command: "greet2 world" }, { advice: "It is greet2 here." }],
  [
    { kind: "skill", name: "greeting", description: "How to greet.", body: "Use greet2." },
    { body: "# Hi\n\nUse greet2." },
  ],
  [
    { kind: "environment", advice: "Name it.", path: "tools.txt", find: "old\n", replace: "new\n" },
    { replace: "newer\n\n" },
  ],
  [{ kind: "environment", advice: "Install it.", setup: "touch installed" }, { setup: "touch installed twice" }],
])("a model's %j can be edited, approved, undone and traced", async (draft, changes) => {
  const world = createWorld();
  world.write("tools.txt", "old\n");
  world.repeat(GREET_MISTAKE.slice(0, 1));
  const llmCommand = `cat > /dev/null; cat ${world.write(join(world.root, "reply"), JSON.stringify(draft))}`;
  const { flywheel, fix } = await world.proposed({ kind: draft.kind, llmCommand });
  const { fields } = flywheel.review.show(fix.id);
  const edit = flywheel.review.edit(fix.id, readForm(formOf({ ...fields, ...changes }), fields));
  expect(flywheel.review.show(edit.id).fields).toEqual({ ...fields, ...changes });
  await flywheel.review.approve(edit.id);
  await flywheel.undo(edit.id);
  const trace = flywheel.ledger.why(fix.cluster, { folder: world.project });
  expect(trace).toMatchObject({
    ...{ id: edit.id, verified: true },
    editedFrom: [{ writer: { writer: "command", brief: fix.author.brief } }],
    decisions: [{ event: "edited" }, { event: "applied" }, { revokes: trace.decisions[1].hash }],
  });
  flywheel.review.reject(fix.id);
  expect(flywheel.ledger.why(fix.id).decisions).toMatchObject([{ writer: fix.author }]);
  expect(readFileSync(flywheel.verifyLedger().path, "utf8")).not.toMatch(/greet|touch|tools|project/);
});

describe("an edit", () => {
  test("is a new fix with the same criterion and no evidence, which the loop does not push out", async () => {
    const { world, flywheel, review, fix, loop, stateOf } = await withQueue();
    expect(review.edit(fix.id, review.show(fix.id).fields)).toEqual(fix);
    const edit = await world.json(["review", fix.id, "--set", "advice=Say greet2, as in a=b."]);
    expect(edit).toMatchObject({
      advice: "Say greet2, as in a=b.",
      state: "queued",
      verdict: null,
      criterion: fix.criterion,
    });
    expect([fix.verdict === null, review.show(edit.id).evidence, stateOf(fix)]).toEqual([false, [], "superseded"]);
    await expect(flywheel.apply(edit.id)).rejects.toMatchObject({ code: "needs_approval" });

    const { writer, editedFrom, decisions } = flywheel.ledger.why(edit.id);
    expect([writer, editedFrom]).toMatchObject([{ writer: "person" }, [{ id: fix.id }]]);
    expect(decisions[1]).toMatchObject({ event: "edited", evidence: [], parents: [decisions[0].hash] });

    await loop();
    expect(stateOf(edit)).toBe("queued");
    await review.approve(edit.id);
    expect(review.queue()).toEqual([]);
  });

  test("that is refused stores nothing, and leaves the fix in the queue", async () => {
    const { world, flywheel, review, fix } = await withQueue();
    for (const [changes, words] of [
      [{ criterion: "exit 0" }, 'no field "criterion"'],
      [{ kind: "guard" }, 'no field "kind"'],
      [{ advice: 3 }, "must be text"],
      [{ advice: " " }, "is empty"],
      [{ advice: `Use ${SECRET}.` }, "secret"],
      [{ advice: "Use\u200b greet2." }, "invisible"],
    ])
      expect(() => review.edit(fix.id, changes)).toThrow(words);
    for (const [env, words] of [
      [{}, "no editor is set"],
      [{ EDITOR: "false" }, "exit code 1"],
    ])
      expect(await world.run(["review", fix.id, "--edit"], env)).toMatchObject({
        status: 1,
        stderr: expect.stringContaining(words),
      });
    expect(flywheel.fixes()).toEqual([fix]);
  });

  test("passes any text through the editor's form unchanged", () => {
    const text = fc.string({ unit: fc.constantFrom("\n", "\r\n", "=", "=== b ===", " ", "a", "#") });
    fc.assert(
      fc.property(fc.record({ a: text, b: text }), (fields) => {
        expect(readForm(formOf(fields), fields)).toEqual({ ...fields });
      }),
      { seed: 5, numRuns: 500 },
    );
    const fields = { a: "one\ntwo", b: "" };
    expect(readForm(formOf(fields).replaceAll("\n", "\r\n"), fields)).toEqual(fields);
    expect(() => readForm("", fields)).toThrow('"=== a ===" must be there exactly once');
  });
});

describe.skipIf(process.platform !== "linux")("on a terminal", () => {
  test("a person skips, rejects, edits in $EDITOR, measures and approves", async () => {
    const { world, flywheel, fixes, stateOf } = await withQueue(["greet", "hail", "salute"].map(mistake));
    // It reads from the terminal, as a real editor does. Its second run finds the first one's text.
    world.installTool("my editor", `test -t 0 || exit 9; printf 'editing> '; read -r script; sed -i "$script" "$2"`);
    const terminal = onTerminal(world, ["review"], { EDITOR: "'my editor' --wait" });
    expect(await terminal.answer(PROMPT, "")).toMatch(/Fix 1 of 3.*failed calls.*evidence.*gate.*\+- Use/s);
    await terminal.answer(PROMPT, "s");
    await terminal.answer(PROMPT, "reject");
    await terminal.answer("leave it out) ", "too vague");
    await terminal.answer(PROMPT, "e");
    await terminal.answer("editing> ", `s/^Use .*/Always use greet2. ${SECRET}/`);
    expect(await terminal.answer("your edit? [y/N] ", "y")).toContain("secret");
    await terminal.answer("editing> ", "s/ ghp_.*//");
    expect(await terminal.answer(PROMPT, "m")).toMatch(
      /Your edit is queued.*not been measured.*\+- Always use greet2\./s,
    );
    expect(await terminal.answer(PROMPT, "a")).toMatch(/evidence +advice/);
    expect(await terminal.end()).toMatchObject({
      status: 0,
      screen: expect.stringContaining("1 fix is still in the queue"),
    });

    expect(fixes.map(stateOf)).toEqual(["queued", "rejected", "superseded"]);
    expect(flywheel.plan(fixes[1].id).fix.rejection).toBe("too vague");
    expect(world.read("CLAUDE.md").match(/^- .*/gm)).toEqual(["- Always use greet2."]);
    expect(flywheel.verifyLedger().ok).toBe(true);
  });

  test("hostile text is inert, a change while reading is shown first, and Ctrl-C decides nothing", async () => {
    const steps = [
      fails(`greet '${HOSTILE}'`, "bash: line 1: greet: command not found", 127),
      ok(`greet2 '${HOSTILE}'`, "hello"),
    ];
    const { world, review, fix, target, stateOf } = await withQueue([steps]);
    world.write(target, `${HOSTILE}\n# A\n`);
    const terminal = onTerminal(world, ["review"]);
    expect(await terminal.waitFor(PROMPT)).toMatch(/failed +greet '.*\uFFFD.*owned/s);
    rmSync(target);
    symlinkSync(world.write(join(world.root, "outside.md"), "# A\n"), target);
    terminal.type("a\r");
    const again = await terminal.answer(PROMPT, "a");
    expect(again).toMatch(/changed while you were reading.*blocked/s);
    expect(again).not.toContain("[a]pprove");
    await terminal.answer(PROMPT, "r");
    await terminal.waitFor("leave it out) ");
    terminal.type("\u0003");
    const { status, screen } = await terminal.end();
    expect([status, stateOf(fix), world.read("CLAUDE.md")]).toEqual([0, "queued", "# A\n"]);

    review.reject(fix.id, { reason: "no\u001b\u0007\u202e" });
    for (const text of [screen, (await world.run(["why", fix.id])).stdout])
      for (const sequence of ["\u001b]", "\u0007", "\u009b", "\u202e"]) expect(text).not.toContain(sequence);
  });
});

describe("a superseded fix", () => {
  test.each([
    ["an edit", ({ flywheel }, fix) => flywheel.review.edit(fix.id, { advice: "Run `greet2`." })],
    ["a newer fix", ({ world, loop }) => world.claude(GREET_MISTAKE) && loop()],
  ])("that gave way to %s cannot be approved until it is reopened", async (_what, supersede) => {
    const queue = await withQueue();
    const { world, flywheel, stateOf } = queue;
    const [fix] = flywheel.review.queue();
    await supersede(queue, fix);
    const [successor] = flywheel.review.queue();
    await expect(flywheel.review.approve(fix.id)).rejects.toThrow(`superseded by ${successor.id}`);
    await expect(flywheel.apply(fix.id, { approved: true })).rejects.toMatchObject({ code: "blocked" });
    await expect(flywheel.field.start(fix.id, { approved: true })).rejects.toMatchObject({ code: "blocked" });
    expect([stateOf(fix), stateOf(successor), world.read("CLAUDE.md")]).toEqual(["superseded", "queued", "# A\n"]);

    flywheel.review.reopen(fix.id);
    expect((await flywheel.review.approve(fix.id)).fix.state).toBe("applied");
  });

  test("waits again once its successor is rejected and the loop derives it anew", async () => {
    const { flywheel, loop, stateOf } = await withQueue();
    const [fix] = flywheel.review.queue();
    flywheel.review.reject(flywheel.review.edit(fix.id, { advice: "Run `greet2`." }).id);
    await loop();
    expect(stateOf(fix)).toBe("queued");
  });
});

test.each(["note", "guard"])("advice rejected as a %s in other case is neither counted nor offered", async (kind) => {
  const world = createWorld();
  world.repeat(GREET_MISTAKE);
  const { flywheel, fix } = await world.proposed();
  const text = fix.advice.replace(/^\w+/, (word) => word.toUpperCase());
  flywheel.review.reject((await flywheel.propose(fix.cluster, { kind, text, command: "greet2 world" })).id);
  const { steps } = await flywheel.loop({ dryRun: true });
  expect([flywheel.status().proposable, steps[0].result]).toEqual([0, "rejected"]);
});

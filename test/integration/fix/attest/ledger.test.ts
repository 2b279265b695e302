import { execFile } from "node:child_process";
import { createHash, generateKeyPairSync, sign } from "node:crypto";
import { chmodSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import fc from "fast-check";
import Database from "libsql";
import { describe, expect, test } from "vitest";
import { hashValue } from "../../../../src/core/model/hash.js";
import { createWorld, GREET_MISTAKE, ROOT } from "../../../support/world.js";

const APPROVED = { approved: true };

function filesOf(world, flywheel) {
  const [ledger, key, seal] = ["jsonl", "key", "seal"].map((end) => join(flywheel.home, `ledger.${end}`));
  const entries = () =>
    world
      .read(ledger)
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
  const write = (all) => world.write(ledger, all.map((entry) => `${JSON.stringify(entry)}\n`).join(""));
  /** As a forger would who can change the store too. */
  const writeWithStore = (all) => {
    write(all);
    const db = new Database(join(flywheel.home, "flywheel.db"));
    db.exec("DELETE FROM ledger");
    for (const { seq, hash } of all) db.prepare("INSERT INTO ledger VALUES (?, ?, NULL)").run([seq, hash]);
    db.close();
  };
  const problems = () => flywheel.verifyLedger().problems.map(({ line, message }) => `${line}: ${message}`);
  return { world, flywheel, ledger, key, seal, entries, write, writeWithStore, problems };
}

/** Applied, undone, and applied again. */
async function withHistory() {
  const world = createWorld();
  world.write("CLAUDE.md", "# A\n");
  world.repeat(GREET_MISTAKE);
  const { flywheel, fix } = await world.proposed({ target: join(world.project, "CLAUDE.md") });
  await flywheel.apply(fix.id, APPROVED);
  await flywheel.undo(fix.id);
  await flywheel.apply(fix.id, APPROVED);
  return { ...filesOf(world, flywheel), fix };
}

/** Makes the hashes and links good again from entry `from` on: signed with a new key, or unsigned. */
function forged(entries, from, { signed, format = 2, pair = generateKeyPairSync("ed25519") }) {
  const { publicKey, privateKey } = pair;
  const key = Buffer.from(publicKey.export({ format: "jwk" }).x, "base64url").toString("hex");
  const chain = entries.slice(0, from);
  for (const { hash: _hash, signature: _signature, key: _key, ...rest } of entries.slice(from)) {
    const content = { ...rest, prev: chain.at(-1)?.hash ?? null, format, ...(signed && { key }) };
    const hash = hashValue(content);
    const signature = sign(null, Buffer.from(`flywheel ledger entry ${hash}`), privateKey).toString("hex");
    chain.push({ ...content, hash, ...(signed && { signature }) });
  }
  return chain;
}

test("an entry names its writer, approver and parents, and an undo revokes", async () => {
  const { entries, key, flywheel } = await withHistory();
  const [applied, undone, again] = entries();
  expect(applied).toMatchObject({
    ...{ format: 2, writer: { writer: "flywheel" }, approver: `user:${userInfo().username}` },
    ...{ parents: [], revokes: null, key: flywheel.ledger.key().id },
  });
  expect(undone).toMatchObject({
    ...{ parents: [applied.hash], revokes: applied.hash },
    file: { before: applied.file.after, after: applied.file.before },
  });
  expect(again).toMatchObject({ parents: [undone.hash], revokes: null });
  expect(statSync(key).mode & 0o777).toBe(0o600);
  expect(flywheel.verifyLedger()).toMatchObject({ ok: true, signed: 3, head: again.hash });
});

describe("verify", () => {
  test("finds a change to any one character, and a cut at any place", async () => {
    const { world, ledger, problems } = await withHistory();
    const text = world.read(ledger).trimEnd();
    const damage = fc.tuple(fc.nat(text.length - 1), fc.constantFrom("0", "A", " ", '"', "\n", null));
    const isFound = ([at, character]) => {
      fc.pre(character !== text[at]);
      world.write(ledger, text.slice(0, at) + (character === null ? "" : character + text.slice(at + 1)));
      return problems().length > 0;
    };
    fc.assert(fc.property(damage, isFound), { seed: 5, numRuns: 300 });
    world.write(ledger, text);
    expect(problems()).toEqual([]);
  });

  test("finds forgeries for which the store was changed to match", async () => {
    const { entries, writeWithStore, problems } = await withHistory();
    const real = entries();
    const [a, b, c] = real;
    const unsigned = forged([...real, { ...c, seq: 4 }], 3, { signed: false });
    for (const [forgery, expected] of [
      [real.map(({ signature: _signature, ...rest }) => rest), /^1: .*signature was removed/],
      [[a, { ...b, signature: a.signature }, c], /^2: .*signature does not hold/],
      [[b, a, c], /^1: .*does not follow/],
      [forged(real, 0, { signed: true }), /^4: .*signed by another key/],
      [forged(real, 2, { signed: true }), /^3: the signing key changes/],
      [forged([a, b, { ...c, event: "resealed" }], 2, { signed: true }), /^4: .*signed by another key/],
      [forged(real, 0, { signed: false }), /^1: .*signature was removed/],
      [unsigned, /^4: .*signature was removed/],
      // No format is exempt from any check.
      [forged(real, 0, { signed: false, format: 1 }), /^1: .*signature was removed/],
      [forged([...real, { ...c, seq: 4 }], 3, { signed: true, format: 1 }), /^4: the signing key changes/],
      [[a, b], /^3: .*cut short/],
      [[], /^1: .*cut short/],
    ]) {
      writeWithStore(forgery);
      expect(problems()[0]).toMatch(expected);
    }
    writeWithStore(real);
    expect(problems()).toEqual([]);
  });

  test("finds a field that is given twice", async () => {
    const { world, ledger, problems } = await withHistory();
    world.write(ledger, world.read(ledger).replace('"seq":1,', '"seq":1,"approver":"user:other",'));
    expect(problems()).toEqual([expect.stringMatching(/^1: the entry was edited/)]);
  });

  test.each(["kept", "removed"])("a later decision does not cover up a cut tail, with the seal %s", async (what) => {
    const { flywheel, fix, entries, writeWithStore, seal, problems } = await withHistory();
    writeWithStore(entries().slice(0, 2));
    if (what === "removed") rmSync(seal);
    await flywheel.undo(fix.id);
    expect(problems()).toEqual([expect.stringMatching(what === "kept" ? /cut short/ : /seal.*is missing/)]);
    expect(flywheel.ledger.reseal().verification).toMatchObject({ ok: true, entries: 4 });
  });

  test("a torn last line is named, swallows no later entry, and cannot be resealed or exported", async () => {
    const { world, flywheel, fix, ledger, problems } = await withHistory();
    world.write(ledger, world.read(ledger).slice(0, -50));
    await flywheel.undo(fix.id);
    expect(problems()[0]).toBe("3: this is not a ledger entry, or only part of one");
    expect(JSON.parse(world.read(ledger).split("\n")[3])).toMatchObject({ seq: 4, event: "undone" });
    expect(() => flywheel.ledger.reseal()).toThrow("cannot mend line 3");
    expect(() => flywheel.ledger.export()).toThrow("does not verify");
  });

  test("a forger who also replaces the key is found only by what was kept elsewhere", async () => {
    const { world, flywheel, entries, writeWithStore, key, seal } = await withHistory();
    const { pem } = flywheel.ledger.key();
    const { head } = flywheel.verifyLedger();
    const args = ["ledger", "verify", "--key", world.write("kept.pem", pem), "--head", head];
    expect((await world.run(args)).status).toBe(0);
    const pair = generateKeyPairSync("ed25519");
    writeWithStore(forged(entries(), 0, { signed: true, pair }));
    for (const path of [key, seal]) rmSync(path);
    expect(flywheel.verifyLedger().ok).toBe(false);
    const last = entries().at(-1);
    const signature = sign(null, Buffer.from(`flywheel ledger seal 3 ${last.hash}`), pair.privateKey).toString("hex");
    writeFileSync(seal, JSON.stringify({ seq: 3, hash: last.hash, key: last.key, signature }));
    writeFileSync(key, pair.privateKey.export({ type: "pkcs8", format: "pem" }), { mode: 0o600 });
    expect(flywheel.verifyLedger().ok).toBe(true);
    expect(await world.run(args)).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/key that you gave.*does not hold/s),
    });
    expect(() => flywheel.ledger.verify({ key: "hello" })).toThrow("not an Ed25519 public key");
  });
});

describe("the key", () => {
  test.each(["lost", "damaged"])("when %s, stops no undo, and fails verify until a person reseals", async (what) => {
    const { world, flywheel, fix, key, problems } = await withHistory();
    expect(flywheel.ledger.reseal()).toMatchObject({ accepted: [], verification: { entries: 3 } });
    if (what === "lost") rmSync(key);
    else world.write(key, "half a key");
    expect(problems()).toEqual([expect.stringContaining("is missing or damaged")]);
    expect(() => flywheel.ledger.key()).toThrow("is missing or damaged");

    await flywheel.undo(fix.id);
    expect(await world.run(["ledger", "verify"])).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/:4: the signing key changes.*ledger reseal/s),
    });
    expect((await world.json(["ledger", "reseal"])).verification).toMatchObject({
      ok: true,
      resealed: [expect.any(String)],
    });
    await flywheel.apply(fix.id, APPROVED);
    expect(flywheel.verifyLedger()).toMatchObject({ ok: true, entries: 6 });
    expect(readdirSync(flywheel.home).some((name) => name.startsWith("ledger.key.damaged"))).toBe(what === "damaged");
  });

  test("is reported when others can read it", async () => {
    const { key, flywheel } = await withHistory();
    chmodSync(key, 0o644);
    expect(flywheel.verifyLedger().problems).toMatchObject([{ kind: "exposed_key" }]);
  });

  test("is made once by two processes that write at the same time, and their entries form one chain", async () => {
    const world = createWorld();
    // Each opens the store, then waits for the other, so that their first entries race.
    const script = `
      import { existsSync, writeFileSync } from "node:fs";
      import { Flywheel } from ${JSON.stringify(join(ROOT, "dist/index.js"))};
      const [agent, other] = process.argv.slice(1);
      const flywheel = new Flywheel();
      flywheel.fixes();
      writeFileSync(agent, "");
      for (const end = Date.now() + 60_000; !existsSync(other) && Date.now() < end; );
      for (let round = 0; round < 10; round++) {
        await flywheel.installHook({ agent });
        await flywheel.uninstallHook({ agent });
      }`;
    const write = (...agents) =>
      promisify(execFile)(process.execPath, ["--input-type=module", "-e", script, ...agents], {
        env: world.env,
        cwd: world.root,
      });
    await Promise.all([write("claude-code", "codex"), write("codex", "claude-code")]);
    const { flywheel, entries } = filesOf(world, world.open());
    expect(flywheel.verifyLedger()).toMatchObject({ ok: true, entries: 40 });
    expect(new Set(entries().map(({ key }) => key)).size).toBe(1);
  });
});

test("the export is in-toto in DSSE, by a verifier that shares no code with ours", async () => {
  const { world, entries } = await withHistory();
  const pem = (await world.run(["ledger", "key"])).stdout;
  const envelopes = (await world.run(["ledger", "export"])).stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  const pae = (type, body) =>
    Buffer.from(["DSSEv1", Buffer.byteLength(type), type, Buffer.byteLength(body), body].join(" "));
  // The test vector of DSSE's protocol.
  expect(String(pae("http://example.com/HelloWorld", "hello world"))).toBe(
    "DSSEv1 29 http://example.com/HelloWorld 11 hello world",
  );
  const publicKey = await crypto.subtle.importKey(
    "spki",
    Buffer.from(pem.replace(/-----.*/g, ""), "base64"),
    "Ed25519",
    false,
    ["verify"],
  );
  const holds = ({ payloadType, signatures: [{ sig }] }, body) =>
    crypto.subtle.verify("Ed25519", publicKey, Buffer.from(sig, "base64"), pae(payloadType, body));

  const bodies = envelopes.map(({ payload }) => Buffer.from(payload, "base64").toString());
  for (const [index, envelope] of envelopes.entries()) {
    expect(envelope.payloadType).toBe("application/vnd.in-toto+json");
    expect([await holds(envelope, bodies[index]), await holds(envelope, `${bodies[index]} `)]).toEqual([true, false]);
  }
  const statements = bodies.map((body) => JSON.parse(body));
  expect(statements.map(({ predicate }) => predicate)).toEqual(entries());
  expect(statements[2]).toMatchObject({
    _type: "https://in-toto.io/Statement/v1",
    predicateType: expect.stringMatching(/^urn:/),
  });
  const sha256 = createHash("sha256").update(world.read("CLAUDE.md")).digest("hex");
  expect(statements[2].subject).toContainEqual({ name: "file", digest: { sha256 } });
  expect(bodies.join()).not.toMatch(/greet|project|CLAUDE/);
});

describe("why", () => {
  test("leads from a note's marker to its failures, writer, evidence, approval and revocation", async () => {
    const { world, flywheel, fix } = await withHistory();
    const guard = await flywheel.propose(fix.cluster, { kind: "guard" });
    await flywheel.measure(guard.id);
    await flywheel.apply(guard.id, APPROVED);
    const [marker] = /<!-- flywheel:begin.*/.exec(world.read("CLAUDE.md"));
    for (const reference of [marker, fix.cluster, fix.id.slice(0, 9)])
      expect(flywheel.ledger.why(reference, { folder: world.project })).toMatchObject({
        ...{ id: fix.id, verified: true, others: [{ id: guard.id }] },
        cause: { sessions: 3, failures: Array(3).fill({ input: "greet world" }) },
      });
    expect(flywheel.ledger.why(guard.id).evidence).toMatchObject([{ method: "backtest", verdict: "confirmed" }]);
    expect((await world.run(["why", fix.cluster])).stdout).toMatch(
      /writer +Flywheel.*3 failed calls in 3 sessions.*failed +greet world.*#1 .*applied +by user:.*#2 .*undone .*revokes #1/s,
    );
    expect(() => flywheel.ledger.why("fx_000")).toThrow('no fix or cluster "fx_000"');
  });

  test("shows no forged decision, and says that the ledger does not verify", async () => {
    const { flywheel, fix, entries, write } = await withHistory();
    write(entries().with(0, { ...entries()[0], approver: "user:other" }));
    expect(flywheel.ledger.why(fix.id)).toMatchObject({ verified: false, decisions: [{ seq: 2 }, { seq: 3 }] });
  });

  test("still has the decisions after forget, and the ledger still exports", async () => {
    const { world, flywheel, fix } = await withHistory();
    await flywheel.undo(fix.id);
    await flywheel.forget({ project: world.project });
    const trace = flywheel.ledger.why(fix.cluster);
    expect(trace).toMatchObject({ id: fix.id, fix: null, cause: null, verified: true });
    expect([trace.decisions.length, flywheel.ledger.export().length]).toEqual([4, 4]);
  });
});

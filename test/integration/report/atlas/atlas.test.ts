import { mkdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { request } from "node:http";
import { userInfo } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { DAY_MS } from "../../../../src/core/model/periods.js";
import { anonymize } from "../../../../src/report/atlas/anonymize.js";
import { collectAtlas } from "../../../../src/report/atlas/collect.js";
import { describeTrial } from "../../../../src/report/atlas/experiments.js";
import { describeFix } from "../../../../src/report/atlas/fixes.js";
import { SIZE_BUDGET } from "../../../../src/report/atlas/size-budget.js";
import { isPublicModel } from "../../../../src/report/atlas/vocabulary.js";
import { figuresOf, totalsOf } from "../../../../web/atlas/figures.js";
import { isoDate, shortNamesOf } from "../../../../web/atlas/format.js";
import { axisOf } from "../../../../web/atlas/parts/axis.js";
import { standingOf } from "../../../../web/atlas/standing.js";
import { createShowcase } from "../../../support/showcase.js";
import { fails, ok } from "../../../support/transcripts.js";
import { createWorld } from "../../../support/world.js";

const PRIVATE_ERRORS = [
  fails("zebrasync push", "zebrasync: tenant wombat has no quota left"),
  fails("python3 job.py", "ModuleNotFoundError: No module named 'narwhal_core'"),
  fails("cd /srv/ocelot", "bash: line 1: cd: /srv/ocelot: No such file or directory"),
  fails("git log --ibex", "error: unknown option `ibex'", 129),
  ok("git log"),
];

let showcase = null;
let data = null;
beforeAll(async () => {
  showcase = await createShowcase({ extra: PRIVATE_ERRORS });
  showcase.flywheel.ignore("unknown-subcommand:git:sw");
  data = collectAtlas(showcase.context);
});
afterAll(() => showcase.remove());

const figuresIn = ({ id, state, calls, sessions, recovered, detour }) => ({
  id,
  state,
  calls,
  sessions,
  recovered,
  detour,
});
const frictionIn = (data, query = {}) => totalsOf(figuresOf(data, query).friction.flat());

describe("the page's figures", () => {
  it("are those of `flywheel clusters`, in its order, under every filter", () => {
    const states = new Set();
    for (const project of [undefined, showcase.pathOf("storefront"), showcase.pathOf("")])
      for (const agent of [undefined, "claude-code", "codex"])
        for (const from of [undefined, "2026-04-01", "2026-04-20"]) {
          const expected = showcase.flywheel.clusters({ project, agent, since: from && new Date(from) });
          expect(figuresOf(data, { project, client: agent, from }).rows.map(figuresIn)).toEqual(
            expected.map(figuresIn),
          );
          for (const { state } of expected) states.add(state);
        }
    expect([...states].sort()).toEqual(["fixed", "ignored", "new", "recurring", "regressed"]);
  });

  it("are those of `flywheel trend` for each model", async () => {
    const models = (await showcase.flywheel.trend()).models.filter(({ name }) => name !== null);
    expect(models).toHaveLength(3);
    for (const { name, friction } of models) expect(frictionIn(data, { model: name }).calls).toBe(friction);
  });

  it("count each day once, on either side of a date", () => {
    const [before, after] = [{ to: "2026-04-05" }, { from: "2026-04-06" }].map(
      (query) => frictionIn(data, query).calls,
    );
    expect(before + after).toBe(showcase.flywheel.summary().friction.calls);
    expect(frictionIn(data, { days: "7" })).toEqual(frictionIn(data, { from: isoDate(data.today - 6) }));
    expect(frictionIn(data, { from: "last week" })).toEqual(frictionIn(data));
  });

  it("name a month under the week in which it begins", () => {
    const starts = Array.from({ length: 50 }, (_none, week) => Date.parse("2025-06-02") / DAY_MS + 7 * week);
    const { ticks } = axisOf({ starts, days: 7 });
    const named = starts.flatMap((start, week) => (ticks[week] ? `${isoDate(start)} ${ticks[week]}` : []));
    expect(named.slice(0, 3)).toEqual(["2025-06-30 Jul 2025", "2025-07-28 Aug 2025", "2025-09-01 Sep 2025"]);
  });

  it("name projects by as little of their path as tells them apart", () => {
    const names = shortNamesOf(["/a/web/cli", "/b/api/cli", "/a/shop", "/", "C:\\work\\till", "cli"]);
    expect([...names.values()].sort()).toEqual(["/", "api/cli", "cli", "shop", "till", "web/cli"]);
  });
});

describe("a store that is too large for one page", () => {
  it("keeps its totals when clusters and examples go, and says what went", () => {
    const small = collectAtlas(showcase.context, {}, { ...SIZE_BUDGET, clusters: 5_000, examples: 3_000, ledger: 400 });
    expect(small.clusters.length).toBeLessThan(data.clusters.length);
    expect(frictionIn(small)).toEqual(frictionIn(data));
    expect(small.clusters.map(({ id }) => id)).toEqual(
      expect.arrayContaining(small.fixes.flatMap((fix) => fix.clusters)),
    );
    expect(small.leftOut.join("\n")).toMatch(/^\d+ lower-ranked clusters.*examples.*1 older ledger entry/s);
    expect(data.leftOut).toEqual([]);
  });

  it("keeps the newest days whole when even the counts do not fit", () => {
    const small = collectAtlas(showcase.context, {}, { ...SIZE_BUDGET, counts: 3_000 });
    const [, day] = /All calls before .*?(\d{4}-\d\d-\d\d)/.exec(small.leftOut[0]);
    const from = new Date(Date.parse(day) + DAY_MS).toISOString();
    expect(frictionIn(small).calls).toBeLessThan(frictionIn(data).calls);
    expect(frictionIn(small, { from })).toEqual(frictionIn(data, { from }));
    expect(frictionIn(small, { from }).calls).toBeGreaterThan(0);
  });
});

describe("what speaks against a result", () => {
  it("is kept with a trial, in an anonymized copy too", () => {
    const [trial] = showcase.context.store.trials.list();
    const voidPairs = [{ task: "0", reason: "acme crashed", doubt: 0 }];
    const trials = [describeTrial({ ...trial, overfit: true, voidPairs }, { cluster: "cl_1", problem: "acme fails" })];
    const copy = anonymize({ ...data, trials });
    expect(copy.trials).toMatchObject([{ overfit: true, voidPairs: 1 }]);
    expect(JSON.stringify(copy)).not.toContain("acme");
  });

  it("is kept with a lesson that was learnt on a simulated agent", () => {
    const fix = showcase.context.store.fixes.find(showcase.fixes.note.id);
    const isSimulated = (simulated) => {
      const lesson = { ...fix, subject: { kind: "lesson", suite: "suite", message: "x", simulated } };
      const fixes = [describeFix(showcase.context, { fix: lesson, isWaiting: true }, [], undefined)];
      return anonymize({ ...data, fixes }).fixes[0].isSimulated;
    };
    expect([true, false].map(isSimulated)).toEqual([true, false]);
  });

  it("names the failure of a trial whose cluster is not listed", () => {
    const { trials, clusters } = collectAtlas(showcase.context, {}, { ...SIZE_BUDGET, clusters: 0 });
    expect(clusters).toEqual([]);
    expect(trials.map(({ problem }) => problem)).toContain("`python` is not on the PATH");
  });
});

describe("an anonymized atlas", () => {
  it("holds nothing of the user's, and the same figures", () => {
    const copy = anonymize(data);
    const words = "marguerite storefront billing data-jobs discount 5e55104d acme zebrasync wombat narwhal ocelot ibex";
    const more = [
      "ledgerctl",
      "check.sh",
      "seed.py",
      "Round money",
      `user:${userInfo().username}`,
      showcase.root,
      "cl_",
      "fx_",
    ];
    for (const secret of [...words.split(" "), ...more, data.ledger.rows[0].hash]) {
      expect(JSON.stringify(data)).toContain(secret);
      expect(JSON.stringify(copy)).not.toContain(secret);
    }
    expect(JSON.stringify(copy)).not.toMatch(/gift-cards|\//);
    expect(frictionIn(copy, { project: "Project 1" })).toEqual(frictionIn(data, { project: data.places[0].project }));
    expect(copy.clusters.map(({ title }) => title)).toEqual(
      expect.arrayContaining(["`python` is not on the PATH", "`…` is not on the PATH", "`git` has no option `…`"]),
    );
  });

  it.each([
    ["claude-sonnet-4-5-20250929", true],
    ["google/gemini-3-pro-preview", true],
    ["ft:gpt-4o:acme:support", false],
    ["acme-claude-4", false],
    ["10.0.0.12", false],
  ])("keeps the model name %s: %s", (name, isKept) => expect(isPublicModel(name)).toBe(isKept));
});

describe("flywheel report", () => {
  it("shows a fix in a running field trial as on trial, and not as blocked", () => {
    const { field } = showcase.context.store;
    const { id } = showcase.fixes.guard;
    field.add({ ...field.list()[0], id: "ft_2", fix: id });
    const standing = () =>
      standingOf(anonymize(collectAtlas(showcase.context)).fixes.find(({ kind }) => kind === "guard"));
    expect(standing()).toBe("on_trial");
    field.end("ft_2", { reason: "deadline", at: showcase.context.now() });
    field.finish("ft_2", []);
    expect(standing()).toBe("proposed");
  });

  it("holds, for one project, nothing of the others", () => {
    const own = collectAtlas(showcase.context, { project: "billing-api" });
    expect(JSON.stringify(own)).not.toMatch(/storefront|data-jobs|check\.sh|acme-invoices/);
    expect(own.fixes.map(({ id }) => id)).toContain(showcase.fixes.note.id);
  });

  it("still writes the atlas when a fix's file cannot be read", () => {
    const { path } = showcase.fixes.note.edit;
    mkdirSync(path);
    onTestFinished(() => rmSync(path, { recursive: true }));
    const fix = collectAtlas(showcase.context).fixes.find(({ id }) => id === showcase.fixes.note.id);
    expect(JSON.stringify([fix.gate, fix.notices])).toMatch(/folder|regular file/);
  });

  it("refuses a folder as its file", async () => {
    await expect(showcase.flywheel.atlas.write({ out: showcase.root })).rejects.toThrow(/it is a folder/);
  });

  it("takes the command line of flywheel 0.1, and writes a private file even for an empty store", async () => {
    const world = createWorld();
    world.open().fixes();
    const { status, stdout, stderr } = await world.run([
      "report",
      "--in",
      join(world.env.FLYWHEEL_HOME, "episodes"),
      "--out",
      "a/atlas.html",
    ]);
    const path = join(world.project, "a/atlas.html");
    expect({ status, stdout }).toEqual({ status: 0, stdout: `${path}\n` });
    expect(stderr).toContain("flywheel harvest");
    expect(statSync(path).mode & 0o777).toBe(0o600);
    expect(readFileSync(path, "utf8")).toContain("default-src 'none'");
  });
});

describe("the atlas's server", () => {
  let server = null;
  let bearer = null;
  beforeAll(async () => {
    server = await showcase.flywheel.atlas.serve();
    bearer = { authorization: `Bearer ${server.url.split("#token=")[1]}` };
  });
  afterAll(() => server.close());

  /** `fetch` will not set `Host`. */
  const ask = (method, path, headers = {}, body = "") =>
    new Promise((resolve, reject) => {
      const answer = async (response) =>
        resolve({ status: response.statusCode, headers: response.headers, text: (await response.toArray()).join("") });
      request({ host: "127.0.0.1", port: server.port, method, path, headers }, answer).on("error", reject).end(body);
    });
  const stateOf = ({ id }) => showcase.flywheel.plan(id).fix.state;

  it("sends nothing from the store, and changes nothing, without this run's token", async () => {
    const other = await showcase.flywheel.atlas.serve();
    await other.close();
    const approve = `/api/fixes/${showcase.fixes.note.id}/approve`;
    for (const headers of [{}, { authorization: `Bearer ${other.url.split("#token=")[1]}` }])
      for (const [method, path] of [
        ["GET", "/api/atlas"],
        ["GET", "/api/revision"],
        ["POST", approve],
      ])
        expect((await ask(method, path, headers)).status).toBe(401);
    expect((await ask("GET", approve, bearer)).status).toBe(404);
    expect(stateOf(showcase.fixes.note)).toBe("proposed");

    const page = await ask("GET", "/");
    expect(page.text).not.toContain("storefront");
    expect(page.headers["content-security-policy"]).toContain("frame-ancestors 'none'");
    const atlas = await ask("GET", "/api/atlas", bearer);
    expect(atlas.text).toContain("storefront");
    expect(atlas.headers["cache-control"]).toBe("no-store");
  });

  it("refuses another origin or host name, even with the token", async () => {
    const strangers = [
      { host: `example.test:${server.port}` },
      { host: "127.0.0.1:1" },
      { origin: "http://example.test" },
      { origin: "null" },
      { origin: "http://127.0.0.1:1" },
    ];
    for (const headers of strangers)
      for (const [method, path] of [
        ["GET", "/"],
        ["GET", "/api/atlas"],
        ["POST", `/api/fixes/${showcase.fixes.note.id}/approve`],
      ])
        expect((await ask(method, path, { ...bearer, ...headers })).status).toBe(403);
    expect((await ask("GET", "/", { host: `localhost:${server.port}` })).status).toBe(200);
    expect(stateOf(showcase.fixes.note)).toBe("proposed");
  });

  it("lets no approval past a block", async () => {
    const { id } = showcase.fixes.guard;
    expect((await ask("POST", `/api/fixes/${id}/reject`, bearer, "x".repeat(20_000))).status).toBe(413);
    await ask("POST", `/api/fixes/${id}/reject`, bearer);
    const { status, text } = await ask("POST", `/api/fixes/${id}/approve`, bearer);
    expect([status, JSON.parse(text).message]).toEqual([409, expect.stringContaining("The gate blocks")]);
    expect(stateOf({ id })).toBe("rejected");
  });

  it("has a new revision only once the store has changed, by whichever connection", async () => {
    const revision = async () => (await ask("GET", "/api/revision", bearer)).text;
    const first = (await ask("GET", "/api/atlas", bearer)).headers["flywheel-revision"];
    expect(await revision()).toBe(first);
    showcase.context.store.activity.noteRun("loop", 1);
    const second = await revision();
    showcase.flywheel.unignore("unknown-subcommand:git:sw");
    expect(new Set([first, second, await revision()]).size).toBe(3);
  });

  it("says so when its port is taken", async () => {
    await expect(showcase.flywheel.atlas.serve({ port: server.port })).rejects.toThrow(
      `Port ${server.port} is in use.`,
    );
  });
});

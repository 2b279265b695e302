import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { renderFixTable } from "../../src/cli/render/fix.js";
import { writeAtlas } from "../../src/report/atlas/write.js";
import { enqueueLessons } from "../../src/workflows/learn/enqueue.js";
import { DESKTOP, launchBrowser, measureOverflow, openPage, PHONE, seriousViolations } from "../support/browser.js";
import { createShowcase } from "../support/showcase.js";
import { fails, ok, prompt } from "../support/transcripts.js";

const MARKUP = "</script><!--<img src=x onerror=alert(1)><script>alert(2)</script>";
const HOSTILE = [
  prompt(`Look at ${MARKUP}`),
  fails(`render '${MARKUP}' \u202e${"x".repeat(300)}`, `render: error: <b>bold</b> ${MARKUP}`),
  ok(`render --safe '${MARKUP}'`),
];

let showcase = null;
let browser = null;
let page = null;
let seen = null;
let file = null;
beforeAll(async () => {
  [showcase, browser] = await Promise.all([createShowcase({ extra: HOSTILE }), launchBrowser()]);
  file = pathToFileURL((await writeAtlas(showcase.context, { out: join(showcase.root, "atlas.html") })).path).href;
  ({ page, ...seen } = await openPage(browser));
});
afterAll(async () => {
  await browser?.close();
  showcase?.remove();
});

const textOf = (selector) => page.locator(selector).first().innerText();
const eventually = (selector) => expect.poll(() => textOf(selector), { timeout: 60_000, interval: 250 });
const press = (name) => page.locator(`button:text-is("${name}")`).click();
const clusterWith = (word) => showcase.flywheel.clusters().find(({ title }) => title.includes(word));

async function go(path, base = file) {
  await page.goto(`${base}#/${path}`);
  await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn))));
}

describe("the atlas", () => {
  it("opens on three answers, and on the clusters in the CLI's order", async () => {
    await go("");
    const { friction, clusters } = showcase.flywheel.summary({ top: 25 });
    const [failing, waiting, helped] = await page.locator(".answer").allInnerTexts();
    expect(failing).toMatch(new RegExp(`${friction.calls} avoidable failures.*calls\\s+${friction.detour.calls}`, "s"));
    expect(waiting).toMatch(/2 fixes.*uv run pytest/s);
    expect(helped).toMatch(/1 of 2.*python3.*Helped.*\+60 points \(\+\d+ to \+\d+\)/s);
    expect(await page.locator(".row-link").allInnerTexts()).toEqual(
      clusters.map(({ title }) => title.replaceAll("`", "")),
    );
  });

  it("works its figures out again for a filter or a search, and keeps both in the address", async () => {
    const failuresOf = (filter) => String(showcase.flywheel.summary(filter).friction.calls);
    await page.selectOption('[aria-label="Filter by project"]', { label: "billing-api" });
    await page.selectOption('[aria-label="Filter by client"]', "codex");
    const filter = { project: "billing-api", agent: "codex" };
    await eventually(".figure strong").toBe(failuresOf(filter));
    await page.fill("#search", "PYTEST -q");
    await page.reload();
    await eventually(".figure strong").toBe(String(showcase.flywheel.cluster(clusterWith("pytest").id, filter).calls));
    expect(await page.locator(".row-link").count()).toBe(1);
    await page.goBack();
    await eventually(".figure strong").toBe(failuresOf({ project: "billing-api" }));

    await go("trends");
    await page.locator(".u-over").click({ position: { x: 30, y: 100 } });
    expect(page.url()).toMatch(/from=2026-03-02&to=2026-03-08$/);
  });

  it("shows a cluster's failure beside what worked, with its fix, gate, evidence and recurrence", async () => {
    await go(`cluster/${showcase.fixes.helped.cluster}`);
    expect(await textOf(".call.bad")).toMatch(/python scripts\/seed.py.*command not found/s);
    expect(await textOf(".call.good")).toContain("python3 scripts/seed.py");
    expect(await textOf(".steps")).toMatch(/git status.*failure.*which python3.*recovery/s);
    expect(await textOf(".diff")).toContain("+- Use `python3`, not `python`");
    expect(await textOf(".facts")).toMatch(/A person approved it.*Helped.*\+60 points \(.*Observational.*It fell/s);
    expect(await textOf("main")).toMatch(/Simulated: helped.*Each matches the rule command-not-found/s);
    expect(await page.locator(".facts canvas").count()).toBe(1);
  });

  it("calls each simulated result simulated", async () => {
    await go("trials");
    expect(await page.locator(".entries .badge").allInnerTexts()).toEqual([
      "Helped",
      "Inconclusive",
      "Simulated: helped",
    ]);
    await go("learning");
    expect(await textOf("main")).toMatch(/simulated agent.*Simulated pass rate.*Simulated: helped/s);
  });

  it("keeps markup in prompts, commands and errors as text", async () => {
    await go(`cluster/${clusterWith("render").id}`);
    for (const part of ["blockquote", ".call.bad pre", ".call.bad .error", ".steps"])
      expect(await textOf(part)).toContain(MARKUP);
    expect(await textOf("main")).not.toContain("\u202e");
    await go(`?q=${encodeURIComponent(MARKUP)}&model=${encodeURIComponent(MARKUP)}`);
    expect(await page.inputValue("#search")).toBe(MARKUP);
    expect(await page.locator("#atlas :is(img, script, b)").count()).toBe(0);
  });

  it("can be used by keyboard alone", async () => {
    await go("");
    await page.locator(".skip").focus();
    for (const key of ["Enter", "/"]) await page.keyboard.press(key);
    await page.keyboard.type("path");
    for (let stop = 0; stop < 5; stop++) await page.keyboard.press("Tab");
    for (const key of ["j", "j", "j", "k"]) await page.keyboard.press(key);
    const title = await textOf(".row-link >> nth=1");
    await page.keyboard.press("Enter");
    await eventually("h1").toBe(title);
    expect(await page.locator("main:focus").count()).toBe(1);
    await page.goBack();
    await eventually(".row-link:focus").toBe(title);
  });

  it("has no serious violation in any view, light or dark, and fits a phone", async () => {
    const views = [
      "",
      `cluster/${showcase.fixes.helped.cluster}`,
      "fixes",
      "trends",
      "longtail",
      "trials",
      "learning",
      "ledger",
    ];
    for (const view of views) {
      await go(view);
      expect(await seriousViolations(page), view).toEqual([]);
    }
    await page.locator(".theme-switch").click();
    await page.setViewportSize(PHONE);
    expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe("rgb(18, 19, 22)");
    for (const view of [...views, `cluster/${clusterWith("render").id}`]) {
      await go(view);
      expect(
        await seriousViolations(page, ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]),
        view,
      ).toEqual([]);
      expect(await measureOverflow(page), view).toBe(0);
    }
    await page.setViewportSize(DESKTOP);
  });

  it("draws an anonymized copy too", async () => {
    const { path } = await writeAtlas(showcase.context, { out: join(showcase.root, "shared.html"), anonymize: true });
    await go("fixes", pathToFileURL(path).href);
    await page.locator(".row-link", { hasText: "python" }).click();
    await eventually("main").toMatch(/python is not on the PATH.*\+60 points.*It fell/s);
    expect(readFileSync(path, "utf8")).not.toMatch(/marguerite|storefront|discount|onerror=/);
  });

  it("has made no request and met no error, and its policy would let it make none", async () => {
    expect(seen.requests.filter((url) => !/^file:.*\/(atlas|shared)\.html/.test(url))).toEqual([]);
    expect(seen.problems).toEqual([]);
    await expect(page.evaluate(() => fetch("data:,"))).rejects.toThrow();
    await expect.poll(() => seen.problems.join()).toContain("Content Security Policy");
  });
});

describe("the served atlas", () => {
  let server = null;
  let origin = null;
  beforeAll(async () => {
    server = await showcase.flywheel.atlas.serve();
    origin = server.url.split("#")[0];
  });

  it("shows nothing without the token, and takes it out of the address", async () => {
    await go("", origin);
    await eventually("[role=alert]").toContain("needs the address that flywheel serve printed");
    seen.problems.length = 0;
    await page.goto(server.url);
    await eventually(".top").toContain("Live");
    expect(page.url()).toBe(`${origin}#/`);
  });

  it("approves and undoes a fix, through the gate and into the ledger", async () => {
    const { id, edit } = showcase.fixes.note;
    await go(`fix/${id}`, origin);
    await press("Approve and apply");
    await eventually("[role=status]").toContain(`Applied to ${edit.path}`);
    expect(readFileSync(edit.path, "utf8")).toContain("uv run pytest");
    await press("Undo");
    await eventually("[role=status]").toContain("Taken out of");
    expect(existsSync(edit.path)).toBe(false);
    expect(showcase.flywheel.verifyLedger()).toMatchObject({ ok: true, entries: 4 });
  });

  it("measures a fix, and rejects it with a reason that stays text", async () => {
    const { id } = showcase.fixes.guard;
    await go(`fix/${id}`, origin);
    await press("Measure");
    await eventually("[role=status]").toContain("backtest: confirmed");
    expect(showcase.flywheel.plan(id).evidence).toHaveLength(2);
    await press("Reject…");
    await page.keyboard.type("<b>no</b>");
    expect(await seriousViolations(page)).toEqual([]);
    await page.keyboard.press("Enter");
    await eventually(".fix").toContain("Rejected: <b>no</b>");
    expect(showcase.flywheel.plan(id).fix).toMatchObject({ state: "rejected", rejection: "<b>no</b>" });
    expect(seen.problems).toEqual([]);
  });

  it("keeps a lesson's mark of simulation after Measure, and claims no trial or force that a fix lacks", async () => {
    const { context, flywheel, fixes } = showcase;
    const lesson = { text: "Write dates as ISO 8601.", kept: true, failure: { message: "bad date" }, brief: null };
    const validation = { verdict: "helped", delta: 0.2, interval: [0.1, 0.3], pairs: 9, tasks: 9 };
    const run = { ...context.store.learning.list()[0], writer: {}, lessons: [{ ...lesson, validation }] };
    const [{ fix }] = enqueueLessons(context, run, join(showcase.root, "AGENTS.md"));
    await go(`fix/${fix}`, origin);
    await press("Measure");
    await eventually("[role=status]").toContain("not replayable");
    await go("fixes?q=8601", origin);
    await eventually(".fixes tbody").toMatch(/Only simulated\s+Not replayable/);
    expect(renderFixTable(flywheel.fixes()).join()).toContain("only simulated, not_replayable");

    await flywheel.apply(fix, { approved: true });
    await go("?q=8601", origin);
    await eventually(".answer:last-child").toMatch(/0 known so far.*1 applied fix has had no trial/s);

    flywheel.review.reopen(fixes.guard.id);
    await flywheel.apply(fixes.guard.id, { approved: true });
    await go(`cluster/${fixes.guard.cluster}`, origin);
    await eventually("main").toMatch(/Recurring.*No fix reaches.*Not in force.*hook install/s);
    await go("", origin);
    await eventually(".callout.bad").toContain("Guards and field trials do nothing");
    await flywheel.undo(fixes.guard.id);
    flywheel.review.reject(fixes.guard.id);
    await go(`fix/${fixes.guard.id}`, origin);
  });

  it("follows the store, and says when the server has gone", async () => {
    showcase.flywheel.review.reopen(showcase.fixes.guard.id);
    await eventually(".fix h2").toContain("Queued");
    await server.close();
    await press("Measure");
    await eventually("[role=alert]").toContain("The server does not answer");
  });
});

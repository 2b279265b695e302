import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { CLIENTS } from "../../src/clients/registry.js";
import { playgroundAt } from "../../src/report/atlas/write.js";
import { runDemo } from "../../src/workflows/demo/demo.js";
import { readTranscript } from "../../web/playground/read.js";
import { recordingOf } from "../../web/playground/record.js";
import recording from "../../web/playground/recording.json";
import { launchBrowser, measureOverflow, openPage, PHONE, seriousViolations } from "../support/browser.js";
import { harvested } from "../support/harvested.js";
import { claudeRecords, fails, ok, PYTHON_MISTAKE, prompt, toJsonl } from "../support/transcripts.js";
import { createWorld } from "../support/world.js";

const MARKUP = "</script><!--<img src=x onerror=alert(1)><script>alert(2)</script>";
const STEPS = [
  prompt("Prüfe das 🙂"),
  ...PYTHON_MISTAKE,
  fails("grep -r nothing .", ""),
  ok("go test ./... | tail", "--- FAIL: TestSum (0.00s)\nFAIL"),
];
const transcriptOf = (steps) => toJsonl(claudeRecords({ session: "one", steps }));

test.runIf(process.platform === "linux")("the recording is of the demo (else: scripts/record-demo.mjs)", async () => {
  // Ids and hashes follow from the scratch folder and the time, and a stack trace from the version of Node.
  const steady = (run) =>
    JSON.parse(JSON.stringify(run).replace(/\b(?:fx_|pr_|sha256:)[\da-f]+/g, "id"), (key, value) =>
      key === "output" ? value !== "" : value,
    );
  expect(steady(recording)).toEqual(steady(recordingOf(await runDemo(process.env.PATH))));
  expect(JSON.stringify(recording).match(/(?<=[ "'`])\/(?!sample\/|dev\/null)\w+/g)).toBeNull();
});

test("the command prints where the page is, and a copy that cannot be made is explained", async () => {
  const world = createWorld();
  expect((await world.json(["playground"])).path).toBe(playgroundAt(undefined));
  expect(() => playgroundAt(world.root)).toThrow(/Cannot write the playground/);
});

describe("a file", () => {
  const read = (content, name = "a.jsonl") => readTranscript(new File([content], name));
  const clean = transcriptOf(STEPS);

  test.each([
    ["a byte-order mark and CRLF", `\uFEFF${clean.replaceAll("\n", "\r\n")}`, "a.jsonl", []],
    ["compression", gzipSync(clean), "a.jsonl.gz", []],
    ["a damaged line", clean.replace("\n", '\n{"cut\n'), "a.jsonl", [2]],
  ])("with %s gives the same labels", async (_what, content, name, damaged) => {
    const { turns, findings } = await read(content, name);
    expect(turns).toEqual((await read(clean)).turns);
    expect(findings.problems.map(({ line }) => line)).toEqual(damaged);
  });

  test.each([
    ["is empty", " \n", "a.jsonl"],
    ["is not a transcript", '{"name": "shop"}', "package.json"],
    ["is a database", "SQLite format 3\0", "opencode.db"],
    ["compression is damaged", "not compressed at all", "a.jsonl.gz"],
  ])("is refused: %s", (why, content, name) => expect(read(content, name)).rejects.toThrow(why));

  test("past the limit is refused without being read", () =>
    expect(readTranscript({ name: "a.jsonl", size: 33 * 2 ** 20 })).rejects.toThrow("more than 32 MiB"));
});

describe("the page", () => {
  let [browser, page, seen, url] = [];
  beforeAll(async () => {
    browser = await launchBrowser();
    ({ page, ...seen } = await openPage(browser, { viewport: PHONE }));
  });
  afterAll(() => browser?.close());

  const eventually = (selector) => expect.poll(() => page.locator(selector).first().innerText(), { timeout: 60_000 });
  const drop = (name, text) =>
    page.evaluate(
      ([name, text]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], name));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
      },
      [name, text],
    );
  async function expectFitForAll() {
    expect(await seriousViolations(page)).toEqual([]);
    expect(await measureOverflow(page)).toBe(0);
  }

  test("steps through the loop by keyboard, from a copy that stands alone", async () => {
    url = pathToFileURL(playgroundAt(join(createWorld().root, "new", "copy.html"))).href;
    await page.goto(url);
    const shown = {
      Harvest: "Add a discount code",
      Label: "script-not-executable",
      Cluster: "5 times in 5 sessions",
      Propose: "<!-- flywheel:begin",
      Gate: "Needs approval",
      Measure: "exit 126",
      Attest: "The ledger verifies",
    };
    for (const [stage, text] of Object.entries(shown)) {
      await eventually("[aria-current=step]").toContain(stage);
      expect(await page.innerText(".shown")).toContain(text);
      // Axe is slow, and the other steps are made of the same parts.
      if (["Label", "Propose", "Measure", "Attest"].includes(stage)) await expectFitForAll();
      await page.keyboard.press("ArrowRight");
    }
    await page.locator("a.primary").press("Enter");
    await eventually("h1").toBe("Signature Lab");
  });

  test("labels what is pasted, with secrets removed and markup as text", async () => {
    await eventually(".verdict").toMatch(/failed.*python-module-not-found:yaml.*module_not_found/s);
    await page.click("text=behind a pipe");
    await eventually(".verdict").toMatch(/test_failure.*hid the exit code/s);
    await page.getByLabel("Command").fill("pytest -q");
    await page.getByLabel("Exit code").fill("");
    await eventually(".verdict").toMatch(/^(?!.*hid the exit code).*test_failure/s);
    await page.click("text=No match");
    await eventually(".verdict .badge").toBe("ok");
    await page.click("text=With a secret");
    await eventually(".verdict").toContain("the token [REDACTED] has expired");
    expect(await page.innerText(".verdict")).not.toContain("k8Qz");
    await page.getByLabel("What it printed").fill(`error: ${MARKUP}`);
    await eventually(".verdict").toContain(MARKUP);
    await expectFitForAll();
    await page.getByLabel("Exit code").fill("one");
    await eventually(".verdict [role=alert]").toContain("whole number");
  });

  test("keeps markup in a dropped transcript as text, in the dark theme too", async () => {
    await page.click(".theme-switch");
    await drop(`${MARKUP}.jsonl`, transcriptOf([prompt(MARKUP), fails(`render '${MARKUP}'`, `error: ${MARKUP}`)]));
    for (const part of ["blockquote", ".input", ".finding"]) await eventually(`.turn ${part}`).toContain(MARKUP);
    expect(await page.locator("main img, main script").count()).toBe(0);
    await expectFitForAll();
    await drop("notes.txt", "Buy milk");
    await eventually("main > [role=alert]").toContain("notes.txt is not a transcript");
  });

  test("gives each client's transcript the labels that harvest gives it", async () => {
    const files = {};
    for (const [index, { name }] of CLIENTS.entries()) {
      const { FORMATS } = await import(`../support/formats/${name}.ts`);
      const story = { session: `5f0c9a7b-e2d4-4c11-9a55-0123456789a${index}`, cwd: "/work/app", steps: STEPS };
      const format = FORMATS.find(({ layout }) => layout !== "database");
      const [[path, text]] = Object.entries(format.files({ ...story, start: "2026-03-01T10:00:00Z" }));
      files[`${name}/${basename(path)}`] = text;
    }
    const { calls, clusters, folder } = await harvested(files);
    for (const path of Object.keys(files)) {
      await page.setInputFiles("input[type=file]", join(folder, path));
      const agent = CLIENTS.find(({ name }) => path.startsWith(`${name}/`));
      await eventually("main > .panel .panel-head").toContain(agent.displayName);
      const shown = await page.evaluate(async () => {
        document.querySelector(".segments > :last-child").click();
        await new Promise((drawn) => setTimeout(drawn));
        const parts = (call) => [...call.querySelectorAll(".badge, dd:nth-of-type(-n+3) > :first-child")];
        return [...document.querySelectorAll(".calls > li")].map((call) => parts(call).map((part) => part.textContent));
      });
      const signatureOf = (call) => clusters.find(({ id }) => id === call.cluster).signature;
      const stored = calls
        .filter((call) => call.agent === agent.name)
        .map((call) => [call.status, ...(call.cluster ? [signatureOf(call), call.class, call.nature] : [])]);
      expect(stored).toHaveLength(4);
      expect(shown, agent.name).toEqual(stored);
    }
  });

  test("made no request, and met no error", () => {
    expect(seen).toEqual({ requests: [url], problems: [] });
    expect(readFileSync(playgroundAt(undefined), "utf8")).toContain("default-src 'none'");
  });
});

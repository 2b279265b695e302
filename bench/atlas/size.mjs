// Writes the atlas of a store with very many failures, and opens it in Chromium.
// usage: node bench/atlas/size.mjs [FAILURES]
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { importSource } from "../source.mjs";

const LIMIT_BYTES = 10_000_000;
const FAILURES_PER_SESSION = 10;
const SESSIONS_PER_BATCH = 500;
const YEAR_MS = 365 * 86_400_000;

const size = Number(process.argv[2] ?? 100_000);
if (!Number.isInteger(size / FAILURES_PER_SESSION) || size <= 0) {
  console.error(`usage: node bench/atlas/size.mjs [FAILURES, a multiple of ${FAILURES_PER_SESSION}]`);
  process.exit(2);
}

const {
  clusterIdOf,
  encodeRows,
  launchBrowser,
  observeFailedCall,
  openPage,
  regroup,
  seededRandom,
  Store,
  writeAtlas,
} = await importSource(
  ...[
    "report/atlas/write",
    "diagnose/cluster/regroup",
    "diagnose/detectors/failure",
    "core/model/signature",
    "core/stats/random",
    "platform/store/tables/rows",
    "platform/store/store",
  ].map((name) => `src/${name}.ts`),
  "test/support/browser.ts",
);
const random = seededRandom("atlas");
const below = (limit) => Math.floor(random() * limit);
const filler = (length) => "lorem <ipsum> dolor é ".repeat(length / 20).slice(0, length);

/** A fifth of the failures each have a cause of their own. The rest share 500, unevenly. */
function failedCall(number, { id: episode, agent, startedAt }) {
  const subject = random() < 0.2 ? `rare_${number}` : `common_${Math.floor(500 * random() ** 3)}`;
  const signature = { cause: "module-not-found", program: null, subject };
  const title = `The module \`${subject}\` cannot be imported`;
  const diagnosis = { signature, class: "module_not_found", nature: "friction", title };
  return {
    ...{ agent, id: `call-${number}`, clientId: `call-${number}`, episode, position: number, reply: episode },
    ...{ tool: "Bash", kind: "shell", input: `run ${subject} '${filler(120)}'`, verbatim: true, directory: null },
    ...{ startedAt, endedAt: startedAt, status: "failed", excuse: null, exitCode: 1, output: filler(800) },
    failure: { cluster: clusterIdOf(signature), diagnosis, message: title, culprit: 0, hidden: false, stopped: false },
  };
}

function addSessions(store, from, count) {
  const episodes = Array.from({ length: count }, (_none, index) => ({
    ...{ id: `ep-${from + index}`, session: `session-${from + index}`, agent: ["claude-code", "codex"][below(2)] },
    ...{ project: `/home/someone/code/project-${below(200)}`, subagent: null, previous: null, branch: null },
    ...{ prompt: filler(300), startedAt: Date.UTC(2025, 0, 1) + below(YEAR_MS), interrupted: false },
    ...{ label: "unknown", tier: "unknown", method: "bench", evidence: [] },
  }));
  const tokens = { inputTokens: 0, cachedTokens: 0, outputTokens: 0 };
  const replies = episodes.map(({ id, agent }) => ({ id, agent, episode: id, model: `model-${below(4)}`, ...tokens }));
  const calls = episodes.flatMap((episode, index) =>
    Array.from({ length: FAILURES_PER_SESSION }, (_none, step) =>
      failedCall((from + index) * FAILURES_PER_SESSION + step, episode),
    ),
  );
  const detour = () => ({ calls: 1 + below(12), seconds: below(200_000) / 1000, tokens: below(30_000) });
  const observations = calls.flatMap(observeFailedCall).map((each) => ({ ...each, detour: detour() }));
  store.transaction(() => store.intake.save(encodeRows({ episodes, replies, calls, observations }), 1));
}

/** Times are those of the page's thread on the processor. Returns the total of failures that the page shows. */
async function open(path) {
  const browser = await launchBrowser();
  try {
    const { page } = await openPage(browser);
    page.setDefaultTimeout(0);
    const devtools = await page.context().newCDPSession(page);
    await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
    const busy = async () =>
      (await devtools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration").value;
    await page.goto(pathToFileURL(path).href);
    const total = await page.locator(".figure strong").first().innerText();
    const opened = await busy();
    await page.evaluate(() => {
      location.hash = "#/?client=codex";
      return new Promise((drawn) =>
        addEventListener("hashchange", () => requestAnimationFrame(() => setTimeout(drawn))),
      );
    });
    console.log(`Open it: ${opened.toFixed(2)} s. Filter by a client: ${((await busy()) - opened).toFixed(2)} s.`);
    return Number(total.replaceAll(",", ""));
  } finally {
    await browser.close();
  }
}

const home = mkdtempSync(join(tmpdir(), "flywheel-bench-"));
const store = new Store(home);
// As opening a home does. Later, it would run every detector over all that has been stored.
regroup(store);
try {
  console.log(`${cpus()[0]?.model}, Node ${process.version}`);
  const sessions = size / FAILURES_PER_SESSION;
  for (let from = 0; from < sessions; from += SESSIONS_PER_BATCH)
    addSessions(store, from, Math.min(SESSIONS_PER_BATCH, sessions - from));
  regroup(store);
  const usage = process.cpuUsage();
  const context = { store, machine: { env: {}, userHome: home, platform: process.platform }, now: Date.now };
  const { path, bytes, clusters, leftOut } = await writeAtlas(context, { out: join(home, "atlas.html") });
  const { user, system } = process.cpuUsage(usage);
  console.log(
    `${(bytes / 1e6).toFixed(2)} MB with ${clusters} clusters, in ${((user + system) / 1e6).toFixed(1)} s of the processor.`,
  );
  for (const sentence of leftOut) console.log(`Left out: ${sentence}`);
  console.log(`The page counts ${await open(path)} of ${size} failures.`);
  process.exitCode = bytes < LIMIT_BYTES ? 0 : 1;
} finally {
  store.close();
  rmSync(home, { recursive: true });
}

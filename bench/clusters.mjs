// Times the merging of distinct signatures in a real store, and checks the clusters against those that were planted.
// usage: node bench/clusters.mjs [SIGNATURES]
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { importSource } from "./source.mjs";

const WORDINGS_PER_CAUSE = 4;
const CALLS_PER_BATCH = 5_000;

const size = Number(process.argv[2] ?? 100_000);
if (!Number.isInteger(size / WORDINGS_PER_CAUSE) || size <= 0) {
  console.error(`usage: node bench/clusters.mjs [SIGNATURES, a multiple of ${WORDINGS_PER_CAUSE}]`);
  process.exit(2);
}

const { clusterIdOf, encodeRows, EVERYTHING, observeFailedCall, regroup, Store } = await importSource(
  ...[
    "diagnose/cluster/regroup",
    "diagnose/detectors/failure",
    "core/model/signature",
    "platform/store/tables/rows",
    "platform/store/tables/selection",
    "platform/store/store",
  ].map((name) => `src/${name}.ts`),
);

const wordFor = (number) => `z${number.toString(26).replace(/\d/g, (digit) => "qrstuvwxyz"[digit])}`;

/** The hard case for an index: one program, and most words shared by all. A cause's wordings differ in one word. */
function messageOf(number) {
  const cause = number % (size / WORDINGS_PER_CAUSE);
  const [first, second] = [wordFor(2 * cause), wordFor(2 * cause + 1)];
  return `remote worker ${first} stopped during ${second} stage near ${wordFor(size + number)} after <n> attempts`;
}

function failedCall(number, episode) {
  const message = messageOf(number);
  const signature = { cause: "unrecognised", program: "acme sync", subject: message };
  const diagnosis = { signature, class: "other", nature: "friction", title: `\`acme sync\` fails: ${message}` };
  const id = `call-${number}`;
  return {
    ...{ agent: "claude-code", id, clientId: id, episode, position: number, reply: null, tool: "Bash", kind: "shell" },
    ...{ input: "acme sync", verbatim: true, directory: null, startedAt: number, endedAt: number },
    ...{ status: "failed", excuse: null, exitCode: 1, output: message },
    failure: { cluster: clusterIdOf(signature), diagnosis, message, culprit: 0, hidden: false, stopped: false },
  };
}

function add(store, from, count) {
  const id = `episode-${from}`;
  const episode = {
    ...{
      id,
      agent: "claude-code",
      session: id,
      subagent: null,
      previous: null,
      project: null,
      branch: null,
      prompt: "",
    },
    ...{ startedAt: from, interrupted: false, label: "unknown", tier: "unknown", method: "bench", evidence: [] },
  };
  const calls = Array.from({ length: count }, (_none, index) => failedCall(from + index, id));
  const rows = encodeRows({ episodes: [episode], replies: [], calls, observations: calls.flatMap(observeFailedCall) });
  store.transaction(() => store.intake.save(rows, 1));
}

function report(what, work) {
  const [start, usage] = [performance.now(), process.cpuUsage()];
  work();
  const { user, system } = process.cpuUsage(usage);
  const [wall, cpu] = [performance.now() - start, (user + system) / 1000].map((ms) => ms.toFixed(1).padStart(8));
  console.log(`${what.padEnd(36)} ${wall} ms, of the processor ${cpu} ms`);
}

const home = mkdtempSync(join(tmpdir(), "flywheel-bench-"));
const store = new Store(home);
// As opening a home does. Later, it would run every detector over all that has been stored.
regroup(store);
try {
  console.log(`${cpus()[0]?.model}, Node ${process.version}`);
  report("For scale: make and store the calls", () => {
    for (let from = 0; from < size; from += CALLS_PER_BATCH) add(store, from, Math.min(CALLS_PER_BATCH, size - from));
  });
  report(`Merge ${size.toLocaleString("en-US")} signatures`, () => regroup(store));
  add(store, size, 1);
  report("Merge one more into that store", () => regroup(store));
  report("Find nothing to merge", () => regroup(store));

  const causes = size / WORDINGS_PER_CAUSE;
  const [clusters, pairings] = [new Set(), new Set()];
  for (const { position, failure } of store.calls.select(EVERYTHING)) {
    clusters.add(failure.cluster);
    pairings.add(`${position % causes} ${failure.cluster}`);
  }
  const isRight = clusters.size === causes && pairings.size === causes;
  console.log(`${clusters.size} clusters for ${causes} planted causes: ${isRight ? "one each" : "WRONG"}`);
  process.exitCode = isRight ? 0 : 1;
} finally {
  store.close();
  rmSync(home, { recursive: true });
}

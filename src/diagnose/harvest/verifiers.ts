import { closeSync, openSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Client } from "../../clients/client.js";
import { CLIENTS } from "../../clients/registry.js";
import type { ResultFile, VerifierFormat } from "../../clients/shared/transcripts/format.js";
import { resultIn } from "../../clients/shared/transcripts/verifier-result.js";
import type { Outcome } from "../../core/model/episode.js";
import { FlywheelError, isMissingFile, messageOf, systemCodeOf } from "../../core/model/errors.js";
import type { JsonObject } from "../../core/model/json.js";
import type { Store } from "../../platform/store/store.js";
import type { VerifierCheck } from "../../platform/store/tables/outcomes.js";
import { readSmallText } from "../../platform/system/files.js";
import { LABEL_VERSION } from "../label/version.js";
import { episodeId } from "./assembler.js";
import { decompressedBytes, isCompressed, plainBytes, readText } from "./bytes.js";
import type { TranscriptFile } from "./discover.js";
import { parseRecords } from "./records.js";
import type { Problem } from "./report.js";

type VerifiedClient = Client & { readonly transcripts: { readonly verifier: VerifierFormat } };

interface VerifiedTranscript extends TranscriptFile {
  readonly client: VerifiedClient;
}

interface VerifierResult {
  readonly path: string;
  readonly check: VerifierCheck;
  readonly episode: string | null;
  readonly outcome: Outcome | null;
}

const VERIFIED_CLIENTS = CLIENTS.filter(
  (client): client is VerifiedClient => client.transcripts.verifier !== undefined,
);

/**
 * Stores the verifiers' results as gold labels of the runs that are already stored. A run is read again only when it or a result
 * has changed. `clientOf` names the client that recognised a file.
 */
export function labelFromVerifiers(
  store: Store,
  files: readonly TranscriptFile[],
  clientOf: (path: string) => string | null | undefined,
  onProblem: (problem: Problem) => void,
): void {
  const runs = files.flatMap((file) => {
    const client = VERIFIED_CLIENTS.find(({ name }) => name === clientOf(file.path));
    return client ? { ...file, client } : [];
  });
  if (runs.length === 0) return;

  const lastCheckOf = store.outcomes.verifierChecks();
  const results = runs.flatMap((run) => {
    try {
      return readIfChanged(store, run, lastCheckOf(run.path)) ?? [];
    } catch (error) {
      if (!(error instanceof FlywheelError) && systemCodeOf(error) === undefined) throw error;
      onProblem({ path: run.path, line: null, message: `has a result that cannot be used: ${messageOf(error)}` });
      return [];
    }
  });
  if (results.length === 0) return;
  store.transaction(() => {
    for (const { path, check, episode, outcome } of results) {
      if (episode && outcome) store.episodes.saveGold(episode, outcome);
      store.outcomes.saveVerifierCheck(path, check);
    }
  });
}

/** Null if nothing has changed since the last check. */
function readIfChanged(store: Store, run: VerifiedTranscript, last: VerifierCheck | undefined): VerifierResult | null {
  const beside = findResultFile(run);
  const stamps = { run: `${LABEL_VERSION} ${run.size} ${run.modifiedAt}`, results: beside?.stamp ?? "" };
  if (last?.run === stamps.run && last.results === stamps.results) return null;

  const record = readRun(run);
  const inside = (record && run.client.transcripts.verifier.partsInside(record).map(resultIn).find(Boolean)) ?? null;
  const episode = record && (beside || inside) ? findFinalEpisode(store, run, record) : null;
  // A new run has taken the place of the one that the result is about.
  const isOutdated = beside && last?.results === beside.stamp && last.episode !== null && last.episode !== episode;
  const outcome = (beside && !isOutdated ? readResult(beside) : null) ?? inside;
  return { path: run.path, check: { ...stamps, episode: isOutdated ? last.episode : episode }, episode, outcome };
}

function findResultFile({ client, path }: VerifiedTranscript): (ResultFile & { stamp: string }) | null {
  for (const [index, file] of client.transcripts.verifier.filesBeside(path).entries()) {
    try {
      const stats = statSync(file.path, { throwIfNoEntry: false });
      if (stats) return { ...file, stamp: `${index} ${stats.size} ${stats.mtimeMs}` };
    } catch (error) {
      if (!isMissingFile(error)) throw error;
    }
  }
  return null;
}

function readResult({ path, read }: ResultFile): Outcome | null {
  const text = readSmallText(path) ?? "";
  try {
    return read(JSON.parse(text));
  } catch (cause) {
    if (!(cause instanceof SyntaxError)) throw cause;
    throw new FlywheelError("bad_input", `${path} is not whole JSON`, "Run the verifier again.", { cause });
  }
}

/** Null for a file of several runs. */
function readRun({ path, size }: VerifiedTranscript): JsonObject | null {
  const fd = openSync(path, "r");
  try {
    const bytes = plainBytes(fd, 0, size);
    const records = parseRecords(readText(isCompressed(path) ? decompressedBytes(path, bytes) : bytes) ?? "");
    return records?.length === 1 ? (records[0] ?? null) : null;
  } finally {
    closeSync(fd);
  }
}

/** A verifier judges how the run ended, which says nothing of its earlier prompts or of its subagents. */
function findFinalEpisode(store: Store, { client, path }: VerifiedTranscript, record: JsonObject): string | null {
  const readBeside = (name: string): string | null => readSmallText(join(dirname(path), name));
  const ids: string[] = [];
  for (const event of client.transcripts.createReader(null, { path, readBeside }).read(record, (value) => value))
    if (event.type === "prompt") ids.push(episodeId(client.name, event.key));
  return ids.findLast((id) => store.episodes.find(id)?.subagent === null) ?? null;
}

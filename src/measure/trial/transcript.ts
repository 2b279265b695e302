import { readFileSync } from "node:fs";
import { basename } from "node:path";
import type { LocalClient } from "../../clients/client.js";
import { LOCAL_CLIENTS } from "../../clients/registry.js";
import { memoised } from "../../core/model/collections.js";
import type { Episode } from "../../core/model/episode.js";
import type { JsonObject } from "../../core/model/json.js";
import type { Machine } from "../../core/model/machine.js";
import { episodeId } from "../../diagnose/harvest/assembler.js";
import { findTranscripts } from "../../diagnose/harvest/discover.js";
import { parseRecords } from "../../diagnose/harvest/records.js";

/** A session that is larger would not fit a model's context anyway. */
const MAX_TRANSCRIPT_BYTES = 64 * 2 ** 20;
/** Every client puts at least this much of a session's id in its file's name. */
const NAMED_BY = 8;

/** Where a session can be resumed: after the first `lines` of its transcript. */
export interface ResumePoint {
  readonly path: string;
  readonly lines: number;
}

/** What a transcript knows of an episode and the store does not. Its text is not redacted. */
export interface Recording {
  readonly prompt: string;
  readonly directory: string | null;
  /** Where the client noted that its session began. */
  readonly commit: string | null;
  /** By a call's id in the client: the session up to the reply that made the call. */
  readonly cuts: ReadonlyMap<string, ResumePoint>;
}

/** Looks episodes up in the clients' own folders. Null if the transcript has gone, or lies elsewhere. */
export function createRecordingFinder(machine: Machine): (episode: Episode) => Recording | null {
  const filesOf = memoised(LOCAL_CLIENTS.length, (client: LocalClient) =>
    // A folder that cannot be read holds no transcript for us, and each episode is then left out with that reason.
    findTranscripts(client.folders.transcripts(machine), [], () => undefined).filter(
      ({ path, size }) => path.endsWith(".jsonl") && size <= MAX_TRANSCRIPT_BYTES,
    ),
  );
  const read = memoised(1, (key: string) => readRecordings(...(JSON.parse(key) as [string, string])));
  return ({ id, agent: name, session, subagent }) => {
    const client = LOCAL_CLIENTS.find((each) => each.name === name);
    if (!client) return null;
    const files = filesOf(client).filter(({ path }) =>
      basename(path).includes((subagent ?? session).slice(0, NAMED_BY)),
    );
    const named = files.filter(({ path }) => basename(path).includes(subagent ?? session));
    for (const { path } of named.length > 0 ? named : files) {
      const recording = read(JSON.stringify([name, path])).get(id);
      if (recording) return recording;
    }
    return null;
  };
}

export function readHistory({ path, lines }: ResumePoint): string {
  return `${readLines(path).slice(0, lines).join("\n")}\n`;
}

function readLines(path: string): string[] {
  return new TextDecoder().decode(readFileSync(path)).split("\n");
}

function readRecordings(name: string, path: string): Map<string, Recording> {
  const client = LOCAL_CLIENTS.find((each) => each.name === name) as LocalClient;
  const format = client.history;
  const reader = client.transcripts.createReader(null, { path, readBeside: () => null });
  const recordings = new Map<string, Recording>();
  const [cuts, replies] = [new Map<string, ResumePoint>(), new Map<string, ResumePoint>()];
  let [header, directory, lines]: [JsonObject | null, string | null, number] = [null, null, 0];

  for (const [index, line] of readLines(path).entries()) {
    for (const record of parseRecords(line) ?? []) {
      header ??= record;
      for (const event of reader.read(record, (value) => value)) {
        if (event.type === "thread") directory = event.thread.directory;
        if (event.type === "prompt" && event.text !== "") {
          const commit = format?.startingCommit?.(header) ?? null;
          recordings.set(episodeId(name, event.key), { prompt: event.text, directory, commit, cuts });
        }
        if (event.type !== "call" || lines === 0 || format?.isWhole?.(header) === false) continue;
        // The calls of one reply were written together, though their results may lie between them.
        const cut = replies.get(event.reply ?? event.id) ?? { path, lines };
        replies.set(event.reply ?? event.id, cut);
        cuts.set(event.id, cut);
      }
      if (format?.awaitsReply(record)) lines = index + 1;
    }
  }
  return recordings;
}

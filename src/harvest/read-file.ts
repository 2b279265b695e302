import type { Agent, TranscriptReader } from "../agents/agent.js";
import { AGENTS, agentNamed } from "../agents/registry.js";
import { LABEL_VERSION } from "../label/call.js";
import { asTime, type JsonObject } from "../model/json.js";
import type { Cursor } from "../store/cursors.js";
import { Assembler, type AssemblerState } from "./assembler.js";
import type { Batch } from "./batch.js";
import type { TranscriptFile } from "./discover.js";
import { fingerprintOf, MAX_LINE_BYTES, readLines } from "./lines.js";
import { parseRecords } from "./records.js";
import type { Problem } from "./report.js";

/** Transcripts can open with a long run of bookkeeping. A file that nobody has claimed by this line is not one. */
const MAX_UNCLAIMED_LINES = 2_000;

export interface ReadContext {
  readonly batch: Batch;
  projectOf(directory: string): string;
  onProblem(problem: Problem): void;
  onBytes(count: number): void;
}

interface Claim {
  readonly agent: Agent;
  readonly reader: TranscriptReader;
  readonly assembler: Assembler;
}

interface SavedClaim {
  readonly reader: unknown;
  readonly assembler: AssemblerState;
}

/**
 * Reads what is new in one open transcript into the batch, and returns the name of the client that wrote it, if any.
 * A file that was rewritten is read again from its start.
 */
export function readTranscript(
  fd: number,
  file: TranscriptFile,
  saved: Cursor | null,
  context: ReadContext,
): string | null {
  const { batch } = context;
  const resumed = saved && canResume(fd, file, saved) ? saved : null;
  let { offset, line } = resumed?.position ?? { offset: 0, line: 0 };
  let claim = resumed?.agent ? claimFor(agentNamed(resumed.agent), resumed.state as SavedClaim) : null;
  // Held back until a client claims the file: what is no transcript has no damaged lines.
  const problems: Problem[] = [];

  for (const { text, end, terminated } of readLines(fd, offset, file.size)) {
    const records = text === null ? null : parseRecords(text);
    if (!records && !terminated) break;
    if (!records) {
      const message = text === null ? `is longer than ${MAX_LINE_BYTES / 2 ** 20} MiB` : "is not a JSON object";
      problems.push({ path: file.path, line: line + 1, message });
    }
    for (const record of records ?? []) take(record);
    if (claim) for (const problem of problems.splice(0)) context.onProblem(problem);
    context.onBytes(end - offset);
    offset = end;
    line += terminated ? 1 : 0;
    if (!claim && line >= MAX_UNCLAIMED_LINES) break;
    if (batch.isFull) {
      // The size is that of the part read, so that a run which dies here is not taken for finished.
      batch.addCursor(cursorAt(offset));
      batch.commit();
    }
  }
  batch.addCursor(cursorAt(file.size));
  return claim?.agent.name ?? null;

  function take(record: JsonObject): void {
    if (!claim) {
      const agent = AGENTS.find((each) => each.recognises(record));
      if (!agent) return;
      claim = claimFor(agent, null);
    }
    const at = asTime(record.timestamp);
    for (const event of claim.reader.read(record)) claim.assembler.take(event, at);
  }

  function claimFor(agent: Agent, state: SavedClaim | null): Claim {
    const assembler = new Assembler(agent, context.projectOf, batch, state?.assembler ?? null);
    return { agent, reader: agent.createReader(state?.reader ?? null), assembler };
  }

  function cursorAt(size: number): Cursor {
    const state: SavedClaim | null = claim && { reader: claim.reader.state, assembler: claim.assembler.state };
    const position = { offset, line, fingerprint: fingerprintOf(fd, offset) };
    return { ...file, size, labelVersion: LABEL_VERSION, agent: claim?.agent.name ?? null, position, state };
  }
}

function canResume(fd: number, file: TranscriptFile, { labelVersion, size, position }: Cursor): boolean {
  // Clients only append. A file that changed without growing was edited, perhaps where no fingerprint looks.
  const hasGrown = file.size > size;
  return labelVersion === LABEL_VERSION && hasGrown && fingerprintOf(fd, position.offset) === position.fingerprint;
}

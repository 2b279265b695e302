export interface SearchedFolder {
  readonly path: string;
  /** The client whose usual folder this is, or null for a path that the user gave. */
  readonly agent: string | null;
  readonly exists: boolean;
}

/** A line or a file that was skipped. The rest was still read. */
export interface Problem {
  readonly path: string;
  readonly line: number | null;
  readonly message: string;
}

/** Records of a type that the client's reader does not know. Its format may have changed. */
export interface UnknownRecords {
  readonly agent: string;
  readonly type: string;
  readonly count: number;
}

export interface HarvestProgress {
  readonly bytesRead: number;
  readonly bytesToRead: number;
}

export interface HarvestReport {
  readonly searched: readonly SearchedFolder[];
  /** The files that could be transcripts, and those among them that had something new. */
  readonly filesFound: number;
  readonly filesRead: number;
  readonly bytesRead: number;
  /** Files in no format that Flywheel reads. */
  readonly unrecognised: readonly string[];
  /** Among the records read in this run, commonest first. */
  readonly unknownRecords: readonly UnknownRecords[];
  /** The first hundred, of `problemCount`. */
  readonly problems: readonly Problem[];
  readonly problemCount: number;
}

const MAX_LISTED_PROBLEMS = 100;
const MAX_UNKNOWN_TYPES = 100;

/** The bytes read, and the lines and records skipped. Plain data of a bounded size, so that it can pass between threads. */
export interface ReadTotals {
  bytesRead: number;
  problemCount: number;
  readonly problems: Problem[];
  readonly unknownRecords: Map<string, UnknownRecords>;
}

export function emptyTotals(): ReadTotals {
  return { bytesRead: 0, problemCount: 0, problems: [], unknownRecords: new Map() };
}

export function addProblem(totals: ReadTotals, problem: Problem): void {
  totals.problemCount++;
  if (totals.problems.length < MAX_LISTED_PROBLEMS) totals.problems.push(problem);
}

export function addUnknown({ unknownRecords }: ReadTotals, { agent, type: ownType, count }: UnknownRecords): void {
  const hasRoom = unknownRecords.size < MAX_UNKNOWN_TYPES || unknownRecords.has(`${agent} ${ownType}`);
  const type = hasRoom ? ownType : "(other types)";
  const key = `${agent} ${type}`;
  unknownRecords.set(key, { agent, type, count: count + (unknownRecords.get(key)?.count ?? 0) });
}

export function addTotals(total: ReadTotals, more: ReadTotals): void {
  total.bytesRead += more.bytesRead;
  total.problemCount += more.problemCount;
  total.problems.push(...more.problems.slice(0, MAX_LISTED_PROBLEMS - total.problems.length));
  for (const unknown of more.unknownRecords.values()) addUnknown(total, unknown);
}

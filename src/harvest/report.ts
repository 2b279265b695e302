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

export interface HarvestProgress {
  readonly bytesRead: number;
  readonly bytesToRead: number;
}

export interface HarvestReport {
  readonly searched: readonly SearchedFolder[];
  /** The `*.jsonl` files found, and those among them that had something new. */
  readonly filesFound: number;
  readonly filesRead: number;
  readonly bytesRead: number;
  /** Files in no format that Flywheel reads. */
  readonly unrecognised: readonly string[];
  /** The first hundred, of `problemCount`. */
  readonly problems: readonly Problem[];
  readonly problemCount: number;
}

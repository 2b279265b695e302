/** The parts of the outside world that decide where things are. Passed in, so that nothing reaches for globals. */
export interface Machine {
  readonly env: Readonly<Record<string, string | undefined>>;
  /** The user's home folder. */
  readonly userHome: string;
  readonly platform: string;
}

/** A Flywheel home whose store has not been opened, and may not open. */
export interface Home {
  readonly home: string;
  readonly machine: Machine;
}

/** The parts of the outside world that decide where things are. Passed in, so that nothing reaches for globals. */
export interface Machine {
  readonly env: Readonly<Record<string, string | undefined>>;
  /** The user's home folder. */
  readonly userHome: string;
  readonly platform: string;
}

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** The first Ctrl-C or request to end lets the work wind down. The second ends the process at once. */
export function untilStopped(): AbortSignal {
  const stop = new AbortController();
  const onSignal = (): void => {
    stop.abort();
    // Removed a tick later, so that the exit handlers see that this signal has been handled.
    for (const name of STOP_SIGNALS) setImmediate(() => process.off(name, onSignal));
  };
  for (const name of STOP_SIGNALS) process.on(name, onSignal);
  return stop.signal;
}

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** The first Ctrl-C or request to end lets the work wind down. The second ends the process at once. */
export function untilStopped(): AbortSignal {
  const stop = new AbortController();
  const onSignal = (): void => {
    stop.abort();
    // Late, so that the listeners which clean up at exit see that this signal has been dealt with.
    for (const name of STOP_SIGNALS) setImmediate(() => process.off(name, onSignal));
  };
  for (const name of STOP_SIGNALS) process.on(name, onSignal);
  return stop.signal;
}

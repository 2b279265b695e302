/** The kernel counts for each network namespace what became of its connections, even if the command ignored the error. */

/** Shell text that prints the counters. It uses only built-in commands. */
export const PRINT_COUNTERS =
  'for file in /proc/net/snmp /proc/net/snmp6; do [ ! -r $file ] || while read -r line; do echo "$line"; done < $file; done';

/** For a sandbox that has only its own loopback: whether the command tried another host, or a service of this machine. */
export function wasCutOff(counters: string): boolean {
  const lines = counters.split("\n").map((line) => line.split(/\s+/));
  const count = (protocol: string, name: string): number => {
    const [names, values] = lines.filter(([first]) => first === `${protocol}:`);
    return Number(values?.[names?.indexOf(name) ?? -1] ?? 0);
  };
  const overVersion6 = Number(lines.find(([name]) => name === "Ip6OutNoRoutes")?.[1] ?? 0);
  // A name server on the loopback shows as a port with no listener.
  if (count("Ip", "OutNoRoutes") + overVersion6 + count("Udp", "NoPorts") > 0) return true;
  // A command that waits for a server of its own is refused too, until that answers.
  return count("Tcp", "AttemptFails") > 0 && count("Tcp", "PassiveOpens") === 0;
}

import { distinct } from "../../core/model/collections.js";
import { resolveLinks } from "../system/files.js";

/** The settings file of the sandbox runtime, from which it makes the macOS profile. */

/** The runtime cannot allow every host. A set-up command gets the public package registries, and the hosts that it names. */
const REGISTRIES = [
  "*.npmjs.org",
  "*.yarnpkg.com",
  "pypi.org",
  "*.pythonhosted.org",
  "crates.io",
  "*.crates.io",
  "*.rust-lang.org",
  "*.golang.org",
  "rubygems.org",
  "*.rubygems.org",
  "*.maven.apache.org",
  "github.com",
  "*.github.com",
  "*.githubusercontent.com",
];

/** The runtime lets every command write here unless told not to. */
const RUNTIME_TEMP_FOLDERS = ["/tmp/claude", "/private/tmp/claude"];

/** The runtime reads these as a pattern, and has no way to escape them. `?` at least matches each. */
const PATTERN_MARKS = /[[\]*?]/g;

export interface Permissions {
  readonly hidden: readonly string[];
  /** Within what is hidden. */
  readonly readable: readonly string[];
  readonly writable: readonly string[];
  readonly hosts: readonly string[];
  /** The one port of this machine that the command may connect to. */
  readonly port?: number;
}

export function runtimeRules({ hidden, readable, writable, hosts, port }: Permissions): object {
  return {
    // There is no `allowLocalBinding`: it would also open every service on this machine's loopback.
    network: { allowedDomains: hosts, deniedDomains: [], httpProxyPort: port, allowUnixSockets: writable },
    filesystem: {
      denyRead: withResolvedLinks(hidden).map(asPattern),
      allowRead: withContents([...readable, ...writable]),
      allowWrite: withContents(writable),
      denyWrite: RUNTIME_TEMP_FOLDERS,
    },
    // Go programs verify certificates through a system service, which can itself reach the network.
    enableWeakerNetworkIsolation: hosts.length > 0,
  };
}

/** The system judges a path with its links resolved, and the runtime does not resolve one that leads elsewhere. */
function withResolvedLinks(paths: readonly string[]): string[] {
  return distinct(paths.flatMap((path) => [path, resolveLinks(path)]));
}

function asPattern(path: string): string {
  return path.replace(PATTERN_MARKS, "?");
}

/** A pattern that allows a folder does not allow what is in it. */
function withContents(paths: readonly string[]): string[] {
  return withResolvedLinks(paths).flatMap((path) => {
    const pattern = asPattern(path);
    return pattern.includes("?") ? [pattern, `${pattern}/**/*`] : path;
  });
}

export function hostsFor(command: string): string[] {
  const named = [...command.matchAll(/\bhttps?:\/\/((?:[\w-]+\.)+[\w-]+|localhost)/g)].map(
    ([, host]) => host as string,
  );
  return [...REGISTRIES, ...named];
}

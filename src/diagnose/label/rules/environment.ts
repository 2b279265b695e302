import {
  CONNECTION_REFUSED,
  MISSING_PATH,
  NETWORK_UNREACHABLE,
  NOT_AUTHENTICATED,
  TOOL_PATH_NOT_FOUND,
} from "../../../core/model/causes.js";
import type { Rule } from "../../../core/model/rule.js";

const NO_SUCH_PATH = String.raw`['’]?(?: for reading|: open|: stat|: IO error for operation on [^:\n]+)?: [Nn]o such file or directory`;
const READERS = "cat|bat|head|tail|nl|sed|awk|wc|ls|tree|find|bfs|stat|[eu]?grep|rg|diff";

/** The last is Postgres's, whose socket is a file that only a running server has. */
export const REFUSAL =
  /\bECONNREFUSED\b|connection refused|actively refused it|(?:couldn't|could not) connect to server|\.s\.PGSQL\.\d+" failed: No such file/i;

/** The agent did not know what this machine or project has, or where. */
export const ENVIRONMENT_RULES: readonly Rule[] = [
  {
    cause: "python-module-not-found",
    class: "module_not_found",
    nature: "friction",
    title: "The Python module `{subject}` cannot be imported",
    patterns: [
      /^(?:E +)?(?:ModuleNotFound|Import)Error: No module named '?(?<subject>\w+(?:\.\w+)*)/m,
      /^\S*python[\d.]*: No module named (?<subject>\w+(?:\.\w+)*)/m,
    ],
    unmistakable: true,
  },
  {
    cause: "node-module-not-found",
    class: "module_not_found",
    nature: "friction",
    title: "The Node package `{subject}` cannot be imported",
    patterns: [/^[Ee]rror(?: \[\w+\])?: Cannot find (?:module|package) ['"](?<subject>(?:@[\w.-]+\/)?\w[\w.-]*)/m],
    unmistakable: true,
  },
  {
    cause: "entry-point-not-found",
    class: "file_not_found",
    nature: "friction",
    title: "`{program}` cannot find `{subject}`",
    per: "program",
    patterns: [
      /^Error: Cannot find module '\/(?:[^'/]*\/)*(?<subject>[^'/]+)'/m,
      /^\S*python[\d.]*: can't open file '(?:[^'/]*\/)*(?<subject>[^'/]+)'/im,
      /^ERROR: file or directory not found: (?<subject>[^\s:]+)/m,
    ],
  },
  {
    cause: "outside-project",
    class: "file_not_found",
    nature: "friction",
    title: "`{program}` is run where it finds no project",
    per: "program",
    patterns: [
      /^(?<program>npm) (?:error|ERR!) (?:enoent )?.*ENOENT.*package\.json/m,
      /^(?<program>go): (?:cannot find main module|go\.mod file not found)/m,
      /^pattern \S+: directory prefix \S+ does not contain (?:main )?module/m,
      /^error: could not find `Cargo\.toml`/m,
      /^(?<program>make): \*\*\* No targets specified and no makefile found/m,
      /^(?:failed to run git: )?fatal: not a git repository/m,
      /^no git remotes found/m,
      /^[ \t]*ERR_PNPM_NO_(?:PKG|IMPORTER)_MANIFEST/m,
    ],
  },
  {
    cause: "variable-not-set",
    class: "usage_error",
    nature: "friction",
    title: "The environment variable `{subject}` is not set",
    // Programs also warn of variables that they can do without, so the line must be an error's.
    patterns: [
      /^[\w.]*(?:[Ee]rror|ERROR|Exception|panic): [A-Za-z ]{0,30}?['"`$]?\b(?<subject>[A-Z][A-Z\d_]{2,})['"`]? (?:[a-z]+ ){0,2}(?:is not set|must be set)\b/m,
      /^\w*[Ee]rror: (?:Environment variable not found|Missing (?:required )?environment variable):? ['"`]?(?<subject>[A-Z][A-Z\d_]{2,})/m,
    ],
    unmistakable: true,
  },
  {
    cause: "externally-managed-python",
    class: "permission",
    nature: "friction",
    title: "This Python does not let pip install outside a virtual environment",
    advice:
      "The system's Python takes no packages. Install into a virtual environment: `python3 -m venv .venv`, then `.venv/bin/pip install …`, and run `.venv/bin/python`.",
    patterns: [/^error: externally-managed-environment/m],
    unmistakable: true,
  },
  {
    ...TOOL_PATH_NOT_FOUND,
    patterns: [
      new RegExp(
        String.raw`^(?<program>${READERS}): (?:(?:cannot|can't) [a-z ]+ |error: |warning: )?['‘]?(?<word>[^:'’\n]{1,400})${NO_SUCH_PATH}`,
        "m",
      ),
    ],
  },
  {
    ...MISSING_PATH,
    patterns: [
      /^(?!g?make\b)(?<program>[\w.-]+):? (?:(?:cannot|can't) [a-z ]+ |open |l?stat )?['‘]?(?<subject>[^:'’\n]{1,400})['’]?(?: for reading|: open|: stat)?: [Nn]o such file or directory/m,
      /^stat (?<subject>\S+): directory not found/m,
    ],
  },
  {
    ...NOT_AUTHENTICATED,
    patterns: [
      /\b(?:Bad credentials|HTTP 401|Authentication failed|Permission denied \(publickey|ENEEDAUTH|gh auth login)/,
      /^fatal: could not read Username for /m,
    ],
  },
  {
    cause: "permission-denied",
    class: "permission",
    nature: "friction",
    title: "`{program}` is denied access to a file",
    per: "program",
    patterns: [/\b(?:EACCES|EPERM|EROFS)\b|: (?:permission denied|operation not permitted|read-only file system)/i],
  },
  {
    cause: "port-in-use",
    class: "network",
    nature: "friction",
    title: "`{program}` finds its port in use",
    per: "job",
    patterns: [/\bEADDRINUSE\b|\baddress already in use/i],
  },
  { ...CONNECTION_REFUSED, patterns: [REFUSAL] },
  {
    ...NETWORK_UNREACHABLE,
    patterns: [
      /\b(?:ENOTFOUND|EAI_AGAIN|ETIMEDOUT|ENETUNREACH)\b/,
      /could not resolve host|no such host|error connecting to|failed to connect to|network is unreachable|failure in name resolution/i,
      /^ssh: (?:connect to host .*: (?:Operation|Connection) timed out|Could not resolve hostname)/m,
    ],
  },
  {
    cause: "untrusted-certificate",
    class: "network",
    nature: "friction",
    title: "`{program}` does not trust a server's certificate",
    patterns: [
      /\bCERTIFICATE_VERIFY_FAILED|SSL certificate problem: |x509: certificate signed by unknown|\bSELF_SIGNED_CERT_IN_CHAIN/,
    ],
  },
  {
    cause: "disk-full",
    class: "runtime_error",
    nature: "friction",
    title: "The disk is full",
    patterns: [/: no space left on device/i],
  },
  {
    cause: "config-not-trusted",
    class: "permission",
    nature: "friction",
    title: "`{program}` has not been told to trust this project's configuration",
    patterns: [/^(?<program>mise) ERROR Config files? .* not trusted/m, /^(?<program>direnv): error .* is blocked/m],
  },
  {
    cause: "http-error",
    class: "usage_error",
    nature: "friction",
    title: "`{program}` is answered with HTTP {subject}",
    per: "job",
    patterns: [
      /\(HTTP (?<subject>4\d\d)\)/,
      /^(?:curl: .*returned error:|Request failed with status code) (?<subject>4\d\d)/m,
    ],
  },
];

/** Secrets that can be told by their own shape, or by what is on both sides of them. */

import { type Finder, secretMatching } from "./finder.js";
import { BREAK, QUOTE } from "./syntax.js";
import { VENDOR_KEYS } from "./vendors.js";

const BASE64 = "[A-Za-z\\d+/=]";
const KEY_LINE = `${BASE64}{32,}`;
/** Between two lines of a key there may be line numbers, file names, quotes or escapes. */
const GAP = "(?:(?!-----)[^]){0,200}?";
const marker = (end: string): string => `-----${end} [A-Z\\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----`;
/** Without its marker, a key is known by how its first bytes encode: RSA, EC, Ed25519, OpenSSH, or a PEM file. */
const ENCODED_START = `MII${BASE64}{3}(?:IBAAK|IBADAN)|MHcCAQEE|MIGHAgEAMB|MC4CAQAwBQ|b3BlbnNzaC1rZXktdjE|LS0tLS1CRUdJTiB(?:QUklW|SU0EgUFJJ|FQyBQUklW|PUEVOU1NI)`;
const CUT_LINE = String.raw`(?:\r?\n|\\n)${BASE64}+(?![^\r\n"'.…])`;

const READS_PASSWORD = String.raw`(?:--password-stdin|--with-token|sudo -S|passwd(?<!\/passwd)|--passphrase-fd|secret (?:set|put|create)|secrets (?:create|versions)|vercel env add|kinit )`;

const PATTERNS: readonly RegExp[] = [
  new RegExp(
    String.raw`${marker("BEGIN")}[\s\w+/=\\]{16,}${marker("END")}|(?:${marker("BEGIN")}|Private-Lines: \d|${ENCODED_START})(?:${GAP}${KEY_LINE})+(?:${GAP}${marker("END")}|${CUT_LINE})?`,
    "g",
  ),
  // Only the tail of a key, which is read backwards from its marker.
  new RegExp(
    String.raw`${marker("END")}(?<=(?<secret>(?:(?:${KEY_LINE}${GAP})+|${BASE64}{8,}(?:\r?\n|\\n))${marker("END")}))`,
    "dg",
  ),
  ...VENDOR_KEYS,
  /(?:hooks\.slack\.com\/(?:services|workflows|triggers)\/|discord(?:app)?\.com\/api\/webhooks\/|api\.telegram\.org\/bot|webhook\.office\.com\/webhookb2\/)(?<secret>[\w/:@+-]{20,})/dg,
  // The password runs to the last `@` before the path. It may hold a slash, unless what comes before that is a port.
  /:\/\/[^\s:/"'[]{0,100}:(?<secret>[^\s/"]{1,2000}|(?!\d{1,5}\/)[^\s"@:]{1,100})@(?=[\w[$<{/])/dg,
  /:\/\/(?<secret>[\w-]{20,300})(?::(?:x-oauth-basic|\[REDACTED\])?)?@/dg,
  // Go's MySQL driver. It is read backwards from the protocol.
  /(?:@tcp[46]?\(|@unix\(|@cloudsql\()(?<=(?<![\w.-])[\w.-]{1,60}:(?<secret>[^\s"'`]{1,100}?)@\w{3,8}\()/dg,
  // A password's hash, which can be cracked.
  /(?:\$2a\$|\$2b\$|\$2y\$|\$apr1\$|\$argon2(?:id|i|d)\$|\$6\$|\$5\$|\$y\$)(?<secret>[\w./$=,+]{28,})/dg,
  /Bearer (?<secret>(?=[a-z-]{0,40}[A-Z\d_]|[a-z]{20})[\w.~+/=|-]{16,})/dg,
  // What is piped to a command that reads a password.
  new RegExp(
    String.raw`(?:echo(?: -n)?|yes(?= \S{1,200} ?\| ?passwd)|printf(?: ["']?%s["']?)?) ["']?(?<secret>[^\s|"'][^\n|]{0,200}?)["']? ?\|[^\n|;&]{0,200}${READS_PASSWORD}`,
    "dg",
  ),
  // The first line of such a command's here-document, and the same line again.
  new RegExp(
    String.raw`${READS_PASSWORD}[^\n|;&<]{0,200}<<-? ?(?:${QUOTE})?\w{1,20}(?:${QUOTE})?${BREAK}(?<secret>(?<line>[^\s\\]{1,200})(?:${BREAK}\k<line>)?)(?=${BREAK})`,
    "dg",
  ),
];

export const TOKEN_RULES: readonly Finder[] = PATTERNS.map((pattern) => secretMatching(pattern));

/** Secrets that are told by what comes just before them. */

import { SECRET_NAME } from "./assignments.js";
import { type Finder, secretAfter } from "./finder.js";
import { isCode, isGenerated, isIdentifier, isLiteral } from "./placeholders.js";
import { anyOf, QUOTE, SPACE } from "./syntax.js";
import { readLine } from "./values.js";

const AUTHORIZATION = String.raw`authorization(?:${QUOTE}\]?)? {0,3}[:=,] {0,3}`;

const COOKIES = anyOf(
  [String.raw`(?:cookie(?:${QUOTE})?(?:: ?| = )|--cookie[ =])(?=(?:${QUOTE})?[\w.-]{1,100}=[^\s=$])`],
  "gi",
);

const AUTHORIZATION_SCHEMES = anyOf(
  [String.raw`${AUTHORIZATION}\[?(?:${QUOTE}|\x60)?(?:bearer|basic|token|bot|api-?key|key|negotiate|ntlm|ssws) `],
  "gi",
);

/** Ordinary words follow these too: `?key=name`, "authorization: denied". */
const DOUBTFUL_PREFIXES = anyOf(
  [
    AUTHORIZATION,
    `(?:"auth|'auth)${QUOTE}: ?|-auth: `,
    /\?sig=|&sig=|;sig=|signature=|\?key=|&key=|\?auth=|&auth=|\?code=|&code=|jsessionid=|phpsessid=/,
  ],
  "gi",
);

/** A .netrc file, on one line or several, and the configuration of msmtp and the like. */
const NETRC = anyOf(
  [
    String.raw`password {1,20}(?<=(?:machine|login|user) {1,20}\S{1,100}${SPACE}{1,20}password {1,20})(?=\S{1,200}(?:$|[\r\n"']| machine | login | >))`,
  ],
  "gi",
);

const QUOTED_NAME = String.raw`\( ?:?(?:${QUOTE})?[\w.:-]{1,60}(?:${QUOTE})?`;

const NAME_BESIDE_VALUE = anyOf(
  [
    // SQL.
    /identified (?:with \w{1,40} )?by (?=\\?['"]|[^\s;]{1,100};)|password (?=')(?<=\b(?:user|role) [^\n;]{1,110})/,
    /password for \S{1,100} ?= ?(?:password\()?(?=')/,
    `${SECRET_NAME}(?:${[
      // A Kubernetes manifest, an XML element, a property list and a Terraform variable.
      `(?:${QUOTE})?,?${SPACE}{0,60}(?:${QUOTE})?value(?<![a-z_]value)(?:${QUOTE})?(?:: ?|=)`,
      String.raw`>(?<=<[\w:.-]{1,60}>)(?=[^<\n]{1,400}</)`,
      `</key>${SPACE}{0,60}<string>`,
      String.raw`${QUOTE} \{[^{}]{0,300}?default {0,20}= (?=${QUOTE})`,
      // The second of two that are assigned at once.
      String.raw` :?= (?<=\w, \w{1,40} :?= )${QUOTE}[\w.@-]{1,60}${QUOTE}, (?=${QUOTE})`,
      // A call that sets a header, a variable or a constant, or that has a default for one.
      String.raw`(?:${QUOTE})?,(?<=(?:set|put|header|env|environ\.get|env\.fetch|property|define|setdefault|variable)${QUOTED_NAME},) {0,20}(?=${QUOTE})`,
      String.raw`(?:${QUOTE})?[)\]]? (?:\|\||\?\?|\?:|or) (?=${QUOTE})(?<=env[\w.(\["'\\]{1,80}[)\]]? \S\S )`,
      String.raw`\((?<=(?:set|with)_?\w{1,40}\(|\.password\()(?=${QUOTE}[^"'\n]{1,400}${QUOTE}\))`,
      String.raw` {1,40}(?=@?${QUOTE})(?<=(?:#define \w{1,60}|(?:store|key)password) {1,40})`,
    ].join("|")})`,
  ],
  "gi",
);

/** "Token '…' is not valid", and a Dockerfile's `ENV NAME …`. */
const SENTENCES = anyOf([String.raw`${SECRET_NAME}(?: is:? | provided: | (?=['"])| (?<=ENV \w{1,60} ))`], "gi");

export const PREFIX_RULES: readonly Finder[] = [
  secretAfter(COOKIES, isLiteral, readLine),
  secretAfter(
    AUTHORIZATION_SCHEMES,
    (value) => isLiteral(value) && !/^(?:token|auth|credentials)\W*$/.test(value.text),
  ),
  secretAfter(DOUBTFUL_PREFIXES, (value) => value.text.length >= 12 && isGenerated(value)),
  secretAfter(NETRC, isLiteral),
  secretAfter(NAME_BESIDE_VALUE, (value) => !isCode(value) && !isIdentifier(value)),
  secretAfter(SENTENCES, isGenerated),
];

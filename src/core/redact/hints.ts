/** Places that hold a secret only now and then, so that the value has to look like one. */

import { SECRET_NAME } from "./assignments.js";
import { type Finder, secretAfter, secretMatching } from "./finder.js";
import { looksLikeKey, looksLikePassword } from "./placeholders.js";
import { anyOf, QUOTE } from "./syntax.js";
import { readShortWord } from "./values.js";

/** Any other call or comparison that has the name and then a string: `fill("#password", "…")`. */
const NAME_THEN_STRING = anyOf(
  [String.raw`${SECRET_NAME}(?:(?:${QUOTE})?(?:, ?|\)\.\w{1,20}\(|\]? [=!]==? )|\()(?=${QUOTE})`],
  "gi",
);

/** A call that signs in, with the user and then the password: `login("me", "…")`, `auth=("me", "…")`. */
const LOGIN_CALL = new RegExp(
  String.raw`(?:connect|connection|login|signin|authenticate|auth|credentials?|new PDO|mysqli|basic_auth)(?: ?= ?)?\((?:[^()\n]{0,200},)? ?${QUOTE}[\w.@+-]{1,60}${QUOTE}, ?${QUOTE}(?<secret>(?=[a-z_-]{0,60}[^a-z_"'\\-])[^\s"'\\]{6,100})${QUOTE}`,
  "dgi",
);

const AFTER_NAME = String.raw`(?:${QUOTE}\]?)? {0,20}(?:=>|:=|=|:) {0,20}`;
const WEAK_PASSWORD_NAME = anyOf(
  [`(?:pass(?<!(?:by|com|--|--- )pass)|passcode|psk|_pw)${AFTER_NAME}|(?:--pass|bindpw|rootpw) `],
  "gi",
);
const WEAK_KEY_NAME = anyOf(
  [
    `(?:key|salt|pepper|_session|appid(?<=[?&]appid))(?<!(?:cache|public|pub|primary|idempotency|partition|sort|storage|commit|object|dedupe?)[_-]?key)${AFTER_NAME}|--key `,
  ],
  "gi",
);

/** Under any program's option, a login is taken only with a likely password: `-u node:node` is a user and a group. */
const ANY_LOGIN = anyOf(
  [`(?: -u |--user[ =]|-auth[ =]|-creds[ =]|-credentials[ =])(?:${QUOTE})?[\\w.@-]{0,100}:`],
  "g",
);

/** An address and its password, as in a mail server's list of log-ins. Or any log-in that is being encoded for a header. */
const PAIR =
  /:(?:(?<=@[\w.-]{1,80}\.[a-z]{2,10}:)(?=[A-Za-z\d!#$%^&*]{8,80}(?:[\s\\]|$))|(?=[^\s:/"']{6,80}["']? ?\| ?base64))/g;

export const HINTS: readonly Finder[] = [
  secretAfter(NAME_THEN_STRING, looksLikePassword, readShortWord),
  secretMatching(LOGIN_CALL, looksLikePassword),
  secretAfter(WEAK_PASSWORD_NAME, looksLikePassword, readShortWord),
  secretAfter(WEAK_KEY_NAME, looksLikeKey, readShortWord),
  secretAfter(PAIR, looksLikePassword, readShortWord),
  secretAfter(ANY_LOGIN, looksLikePassword, readShortWord),
];

/** Places that hold a secret only now and then, so that the value has to look like one. */

import { SECRET_NAME } from "./assignments.js";
import { type Finder, lead, shape } from "./finder.js";
import { looksLikeKey, looksLikePassword } from "./stand-ins.js";
import { anyOf, QUOTE } from "./syntax.js";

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
  [String.raw`(?:(?<![a-z]|--|--- )(?:pass|psk|passcode)|_pw|(?:db|user|admin|smtp)pass)${AFTER_NAME}|--pass `],
  "gi",
);
const WEAK_KEY_NAME = anyOf(
  [
    String.raw`(?:key|salt|pepper)(?<!(?:cache|public|pub|primary|idempotency|partition|sort|storage|commit|object|dedupe?)[_-]?key)${AFTER_NAME}|--key `,
  ],
  "gi",
);

/** Under any program's option, a login is taken only with a likely password: `-u node:node` is a user and a group. */
const ANY_LOGIN = anyOf(
  [`(?: -u |--user[ =]|-auth[ =]|-creds[ =]|-credentials[ =])(?:${QUOTE})?[\\w.@-]{0,100}:`],
  "g",
);

export const HINTS: readonly Finder[] = [
  lead(NAME_THEN_STRING, looksLikePassword),
  shape(LOGIN_CALL, looksLikePassword),
  lead(WEAK_PASSWORD_NAME, looksLikePassword),
  lead(WEAK_KEY_NAME, looksLikeKey),
  lead(ANY_LOGIN, looksLikePassword),
];

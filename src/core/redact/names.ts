import { safeName } from "./excerpt.js";
import { TOKEN_RULES } from "./token-rules.js";

/** A name with no space, quote or separator holds no `key=` or the like, so only a token's own pattern can match it. */
const PLAIN = /^[\w./-]{0,1000}$/;

/** A fast path of `safeName` for the hook, which sees three names: setting up the whole redactor costs it about 15 ms. */
export function safeHookName<Name extends string | null>(name: Name): Name {
  const isClean = name !== null && PLAIN.test(name) && TOKEN_RULES.every(({ pattern }) => name.search(pattern) < 0);
  return isClean ? name : safeName(name);
}

import { safeName } from "./excerpt.js";
import { SHAPES } from "./token-rules.js";

/** With no space, quote or separator, nothing in it can lead up to a secret. Only a secret's own shape is left. */
const PLAIN = /^[\w./-]{0,1000}$/;

/** `safeName`, but quicker for a program that sees three names: setting up the whole redactor takes as long as Node. */
export function safeHookName<Name extends string | null>(name: Name): Name {
  const isClean = name !== null && PLAIN.test(name) && SHAPES.every(({ pattern }) => name.search(pattern) < 0);
  return isClean ? name : safeName(name);
}

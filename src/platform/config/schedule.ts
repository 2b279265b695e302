import { isAbsolute } from "node:path";
import * as v from "valibot";

const ATLAS = "it must be false, or the absolute path of an .html file";

/** What a tick may do with nobody watching. */
export const SCHEDULE = v.strictObject({
  apply: v.optional(v.boolean(), false),
  useWriter: v.optional(v.boolean(), false),
  atlas: v.optional(
    v.custom<string | false>(
      (path) => path === false || (typeof path === "string" && isAbsolute(path) && /\.html?$/i.test(path)),
      ATLAS,
    ),
  ),
});

import type { Rulebook } from "../../../../core/model/rule.js";
import * as cause from "./causes.js";
import { friction } from "./causes.js";

/** Terraform and OpenTofu, which draw a box round an error unless they are told `-no-color`. */
export const TERRAFORM: Partial<Rulebook> = {
  reports: [
    // A module that is not installed is reported at its line, as a mistake in the configuration is.
    {
      ...friction("terraform-not-initialised", "module_not_found", "`{program} init` has not been run"),
      patterns: [
        /^(?:│ )?Error: (?:Module not installed|Missing required provider|Inconsistent dependency lock file|Backend initialization required)/m,
      ],
    },
    { ...cause.COMPILE_ERRORS, patterns: [/^(?:│ )?Error: .*\n│? *\n│? +on \S+\.tf line \d/m] },
  ],
};

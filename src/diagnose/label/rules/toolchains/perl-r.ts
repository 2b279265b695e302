import type { Rulebook } from "../../../../core/model/rule.js";
import { friction } from "./causes.js";

export const PERL_AND_R: Partial<Rulebook> = {
  mistakes: [
    {
      ...friction("perl-module-not-found", "module_not_found", "The Perl module `{subject}` cannot be loaded"),
      spell: (path) => path.replaceAll("/", "::"),
      patterns: [/^Can't locate (?<subject>[\w/]+)\.pm in @INC/m],
    },
    {
      ...friction("r-package-not-found", "module_not_found", "The R package `{subject}` cannot be loaded"),
      patterns: [/^Error\b.*(?:\n *)?there is no package called ['‘](?<subject>[\w.]+)/m],
    },
  ],
};

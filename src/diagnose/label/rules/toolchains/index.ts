import type { Rule, Rulebook } from "../../../../core/model/rule.js";
import { BUN_AND_DENO } from "./bun-deno.js";
import { C } from "./c.js";
import { CONTAINERS } from "./containers.js";
import { DOTNET } from "./dotnet.js";
import { GO } from "./go.js";
import { JVM } from "./jvm.js";
import { NODE } from "./node.js";
import { NODE_CHECKS } from "./node-checks.js";
import { DART, PERL_AND_R, SWIFT } from "./other-languages.js";
import { PHP } from "./php.js";
import { PYTHON } from "./python.js";
import { PYTHON_PACKAGING } from "./python-packaging.js";
import { RUBY } from "./ruby.js";
import { RUST } from "./rust.js";
import { SYSTEM } from "./system.js";
import { TASK_RUNNERS } from "./task-runners.js";
import { TERRAFORM } from "./terraform.js";

const FAMILIES = [
  NODE,
  NODE_CHECKS,
  BUN_AND_DENO,
  PYTHON,
  PYTHON_PACKAGING,
  GO,
  RUST,
  JVM,
  RUBY,
  DOTNET,
  C,
  TASK_RUNNERS,
  PHP,
  SWIFT,
  DART,
  PERL_AND_R,
  TERRAFORM,
  CONTAINERS,
  SYSTEM,
];

const gather = (weight: keyof Rulebook): Rule[] => FAMILIES.flatMap((family) => family[weight] ?? []);

/** What each language's compilers, runners and package managers print. They are tried before the general rules. */
export const TOOLCHAIN_RULES: Rulebook = {
  mistakes: gather("mistakes"),
  reports: gather("reports"),
  lastResorts: gather("lastResorts"),
};

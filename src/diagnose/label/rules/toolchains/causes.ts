import type { Cause } from "../../../../core/model/rule.js";
import type { FailureClass } from "../../../../core/model/signature.js";
import { ENVIRONMENT_RULES } from "../environment.js";
import { CRASH_RULES, REPORT_RULES } from "../reports.js";
import { SHELL_RULES } from "../shell.js";
import { BARE_USAGE_RULE, USAGE_RULES } from "../usage.js";

/**
 * The causes that toolchains share. Each is unmistakable, so a pattern must hold enough of its tool's own words to be
 * believed behind a pipe, or its rule must name the `command`.
 */

const GENERAL = [SHELL_RULES, USAGE_RULES, ENVIRONMENT_RULES, REPORT_RULES, CRASH_RULES, [BARE_USAGE_RULE]].flat();

/** The cause of a general rule, with its title and class, so that both rules feed the same clusters. */
function general(name: string): Cause {
  const rule = GENERAL.find(({ cause }) => cause === name);
  if (!rule) throw new Error(`No general rule has the cause ${name}.`);
  const { patterns: _patterns, command: _command, ...cause } = rule;
  return { ...cause, unmistakable: true };
}

export function friction(cause: string, failureClass: FailureClass, title: string): Cause {
  return { cause, class: failureClass, nature: "friction", title, unmistakable: true };
}

export const COMMAND_NOT_FOUND = general("command-not-found");
export const COMPILE_ERRORS = general("compile-errors");
export const CONNECTION_REFUSED = general("connection-refused");
export const CRASH = general("crash");
export const ENTRY_POINT_NOT_FOUND = general("entry-point-not-found");
export const FAILING_CHECKS = general("failing-checks");
export const FAILING_TESTS = general("failing-tests");
export const LINT_FINDINGS = general("lint-findings");
export const MISSING_PATH = general("missing-path");
export const NETWORK_UNREACHABLE = general("network-unreachable");
export const NODE_MODULE_NOT_FOUND = general("node-module-not-found");
export const NOT_AUTHENTICATED = general("not-authenticated");
export const OUTSIDE_PROJECT = general("outside-project");
export const PERMISSION_DENIED = general("permission-denied");
export const PORT_IN_USE = general("port-in-use");
export const PYTHON_MODULE_NOT_FOUND = general("python-module-not-found");
export const SYNTAX_ERROR = general("syntax-error");
export const UNKNOWN_OPTION = general("unknown-option");
export const UNKNOWN_SCRIPT = general("unknown-script");
export const UNKNOWN_SUBCOMMAND = general("unknown-subcommand");
export const WRONG_ARGUMENTS = general("wrong-arguments");

export const PACKAGE_NOT_FOUND = friction(
  "package-not-found",
  "module_not_found",
  "No package `{subject}` is found, in the version asked for",
);
export const DEPENDENCY_CONFLICT = friction(
  "dependency-conflict",
  "usage_error",
  "`{program}` finds no versions that satisfy every dependency",
);
export const LOCKFILE_OUT_OF_DATE = friction(
  "lockfile-out-of-date",
  "usage_error",
  "`{program}` finds its lockfile missing or out of date",
);
export const UNKNOWN_DEPENDENCY_GROUP = friction(
  "unknown-dependency-group",
  "usage_error",
  "`{program}` finds no extra, group or feature named `{subject}`",
);
export const UNKNOWN_WORKSPACE_MEMBER = friction(
  "unknown-workspace-member",
  "usage_error",
  "`{program}` is given a package that is not in the workspace",
);
export const NO_TESTS_SELECTED = friction(
  "no-tests-selected",
  "usage_error",
  "`{program}` is given a path or filter that selects no test",
);

/** One cluster for each language, whichever of its tools complains: the same installation cures them all. */
export function wrongVersionOf(toolchain: string): Cause {
  const title = `The version of ${toolchain} that runs is not the one that the project needs`;
  return friction(`wrong-${toolchain.toLowerCase().replace(".", "dot")}-version`, "usage_error", title);
}

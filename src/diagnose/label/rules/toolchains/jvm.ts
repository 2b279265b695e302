import type { Rulebook } from "../../../../core/model/rule.js";
import * as cause from "./causes.js";
import { friction, wrongVersionOf } from "./causes.js";

/** Java, Maven, Gradle, Kotlin and sbt. */
export const JVM: Partial<Rulebook> = {
  mistakes: [
    {
      ...friction("java-not-found", "command_not_found", "No Java is found, or `JAVA_HOME` does not point at one"),
      patterns: [
        /^The JAVA_HOME environment variable is not defined correctly/m,
        /^ERROR: JAVA_HOME is (?:set to an invalid|not set and no)/m,
      ],
    },
    {
      ...wrongVersionOf("Java"),
      patterns: [
        /\berror: (?:release version \S+ not supported|invalid (?:source|target) release: )/,
        /\bUnsupportedClassVersionError: \S+ has been compiled by a more recent version/,
        /^ *> (?:Cannot find a Java installation on your machine|No matching toolchains found)/m,
      ],
    },
    {
      ...cause.ENTRY_POINT_NOT_FOUND,
      patterns: [
        /^error: (?:file|source file or directory) not found: (?:[^\s/]*\/)*(?<subject>[^\s/]+\.(?:java|kts?))$/m,
        /^Error: (?:Could not find or load main class|Unable to access jarfile) (?:[^\s/]*\/)*(?<subject>[^\s/]+)/m,
      ],
    },
    {
      ...cause.UNKNOWN_OPTION,
      patterns: [
        /^error: invalid flag: (?<subject>-[\w-]+)/m,
        /^Unable to parse command line options: Unrecognized option: (?<subject>-[\w-]+)/m,
        /^(?:> )?Unknown command-line option '(?<subject>-[\w-]+)'/m,
      ],
    },
    {
      ...cause.OUTSIDE_PROJECT,
      patterns: [
        /^\[ERROR\] .* there is no POM in this directory/m,
        /^Directory '.*' does not contain a Gradle build/m,
      ],
    },
    {
      ...cause.UNKNOWN_SCRIPT,
      patterns: [
        /^\[ERROR\] (?:Unknown lifecycle phase "|No plugin found for prefix ')(?<subject>[\w.-]+)/m,
        /^ *Task '(?<subject>[\w:-]+)' not found in (?:root )?project /m,
      ],
    },
    {
      ...cause.UNKNOWN_WORKSPACE_MEMBER,
      patterns: [
        /^\[ERROR\] Could not find the selected project in the reactor/m,
        /^ *Cannot locate tasks that match '\S+' as project /m,
      ],
    },
    {
      ...cause.PACKAGE_NOT_FOUND,
      patterns: [
        /^\[ERROR\] .* Could not resolve dependencies for project .*\bartifact (?<subject>[\w.-]+:[\w.-]+):/m,
        /^ +> Could not find (?<subject>[\w.-]+:[\w.-]+):/m,
      ],
    },
    {
      ...cause.NO_TESTS_SELECTED,
      patterns: [
        /^\[ERROR\] .*: No tests (?:matching pattern ".*" )?were executed!/m,
        /^> No tests found for given includes/m,
      ],
    },
  ],
  reports: [
    {
      ...cause.COMPILE_ERRORS,
      patterns: [
        /^\[ERROR\] (?:COMPILATION ERROR|Failed to execute goal .*: Compilation failure)/m,
        /^> Compilation failed; see the compiler|^\[error\] \(.*\) Compilation failed/m,
      ],
    },
    {
      ...cause.FAILING_TESTS,
      patterns: [
        /^\[ERROR\] .*: There are test failures/m,
        /^> There were failing tests/m,
        /^\[error\] .*\bsbt\.TestsFailedException/m,
      ],
    },
  ],
};

import type { Cause, Rulebook } from "../../../../core/model/rule.js";
import * as cause from "./causes.js";
import { friction, wrongVersionOf } from "./causes.js";

const LIBRARY_NOT_FOUND: Cause = {
  ...friction("library-not-found", "module_not_found", "The native library `{subject}` is not installed, or not found"),
  // The linker says `-lssl`, the loader `libssl.so.3`, pkg-config `libssl`.
  spell: (name) => name.toLowerCase().replace(/^lib/, ""),
};

/** GCC, Clang, the linker, CMake and their test runners. */
export const C: Partial<Rulebook> = {
  mistakes: [
    {
      ...LIBRARY_NOT_FOUND,
      patterns: [
        /: error while loading shared libraries: (?<subject>[\w+-]+)\S* cannot open/,
        /^Package (?<subject>\S+) was not found in the pkg-config search path/m,
        /^CMake Error at .*\n {2}(?:By not providing "Find|Could NOT find )(?<subject>[\w+-]+)/m,
      ],
    },
    { ...wrongVersionOf("CMake"), patterns: [/^ {2}CMake \S+ or higher is required/m] },
    {
      ...cause.UNKNOWN_OPTION,
      patterns: [
        /^\S+ error: (?:unrecognized command.line option|unsupported option) ['‘](?<subject>-[\w=+-]+)/m,
        /^CMake Error: Unknown argument (?<subject>-[\w-]+)/m,
      ],
    },
    {
      ...cause.MISSING_PATH,
      patterns: [
        /^cc1\w*: fatal error: (?<subject>\S+): No such file/m,
        /^(?<program>clang\S*): error: no such file or directory: '(?<subject>[^'\n]+)'/m,
      ],
    },
    {
      ...cause.OUTSIDE_PROJECT,
      patterns: [/^CMake Error: .* does not appear to contain CMakeLists\.txt|^Error: could not load cache$/m],
    },
  ],
  reports: [
    // These two look like compile errors, so they must come before those.
    {
      ...friction("header-not-found", "module_not_found", "The compiler cannot find the header `{subject}`"),
      patterns: [/^\S+:\d+: fatal error: '?(?<subject>[\w./+-]+)(?:: No such file or directory|' file not found)/m],
    },
    { ...LIBRARY_NOT_FOUND, patterns: [/\bld: cannot find -l(?<subject>[\w+-]+)/] },
    {
      ...cause.COMPILE_ERRORS,
      patterns: [
        /^\S+\.(?:cxx|hh|hxx|cu|mm?):\d+:\d+: error: /m,
        /^\S+ error: (?:ld returned \d+ exit status|linker command failed with)/m,
      ],
    },
    {
      ...cause.FAILING_TESTS,
      patterns: [/^\[ {2}FAILED {2}\] \d+ tests?, listed below/m, /^\d+% tests passed, [1-9]\d* tests failed/m],
    },
  ],
  lastResorts: [
    { ...cause.COMPILE_ERRORS, patterns: [/^CMake Error at \S+:\d+ /m] },
    { ...cause.CRASH, patterns: [/^\S+ \S+:\d+: .*: Assertion `.*' failed\.$/m, /^terminate called after throwing /m] },
  ],
};

import type { Rulebook } from "../../../../core/model/rule.js";
import * as cause from "./causes.js";
import { friction, wrongVersionOf } from "./causes.js";

/** pip, uv, Poetry, conda and pyenv. */
export const PYTHON_PACKAGING: Partial<Rulebook> = {
  mistakes: [
    {
      ...friction("no-virtual-environment", "usage_error", "`{program}` finds no virtual environment"),
      patterns: [/^error: No virtual environment found/m],
    },
    {
      ...friction("conda-not-initialised", "usage_error", "`conda activate` does not work in the agent's shell"),
      patterns: [/^CondaError: Run 'conda init' before/m],
    },
    {
      ...friction("conda-environment-not-found", "file_not_found", "There is no conda environment `{subject}`"),
      patterns: [/^EnvironmentLocationNotFound: Not a conda environment: (?:[^\s/]*\/)*(?<subject>[^\s/]+)/m],
    },
    {
      ...wrongVersionOf("Python"),
      patterns: [
        /^ERROR: Package '[^'\n]+' requires a different Python/m,
        /^pyenv: version `.*' is not installed/m,
        /^error: No interpreter found for Python /m,
        /^Current Python version \S+ is not allowed by the project/m,
      ],
    },
    {
      ...cause.PACKAGE_NOT_FOUND,
      patterns: [
        /^ERROR: No matching distribution found for (?<subject>[\w.-]+)/m,
        /^.{0,12}Because (?<subject>[\w.-]+) was not found in the package registry/m,
        /^Could not find a matching version of package (?<subject>[\w.-]+)/m,
        /^Packages\w*NotFound\w*Error: .*\n\n {2}- (?<subject>[\w.-]+)/m,
      ],
    },
    {
      ...cause.DEPENDENCY_CONFLICT,
      patterns: [/^ERROR: ResolutionImpossible/m, /^.{0,12}No solution found when resolving dependencies/m],
    },
    {
      ...cause.LOCKFILE_OUT_OF_DATE,
      patterns: [
        /^(?:error: )?The lockfile at `uv\.lock` needs to be updated/m,
        /^pyproject\.toml changed significantly since/m,
      ],
    },
    {
      ...cause.UNKNOWN_DEPENDENCY_GROUP,
      patterns: [/^error: (?:Extra|Group) `(?<subject>[\w.-]+)` is not defined in /m],
    },
    {
      ...cause.OUTSIDE_PROJECT,
      patterns: [
        /^ERROR: .* does not appear to be a Python project/m,
        /^error: No `pyproject\.toml` found in /m,
        /^Poetry could not find a pyproject\.toml/m,
      ],
    },
    {
      ...cause.MISSING_PATH,
      patterns: [/^ERROR: Could not open requirements file: \[Errno 2\] [^'\n]+'(?<subject>[^'\n]+)'/m],
    },
    { ...cause.PERMISSION_DENIED, patterns: [/^ERROR: Could not install packages due to an OSError: \[Errno 13\]/m] },
    { ...cause.COMMAND_NOT_FOUND, patterns: [/^error: Failed to spawn: `?(?<program>[\w.-]+)`?\n.*No such file/m] },
    { ...cause.COMMAND_NOT_FOUND, patterns: [/^Command not found: (?<program>[\w.-]+)$/m], command: /^poetry / },
    { ...cause.UNKNOWN_SUBCOMMAND, patterns: [/^The (?:requested )?command "?(?<subject>[\w-]+)"? does not exist/m] },
    { ...cause.UNKNOWN_OPTION, patterns: [/^The option "(?<subject>-[\w-]+)" does not exist/m] },
  ],
};

import type { Rulebook } from "../../../../core/model/rule.js";
import * as cause from "./causes.js";
import { friction } from "./causes.js";

/** Docker, Compose and kubectl. */
export const CONTAINERS: Partial<Rulebook> = {
  mistakes: [
    {
      ...friction("docker-not-running", "network", "The Docker daemon is not running"),
      patterns: [/^(?:.{1,80}: )?(?:Cannot connect to the Docker daemon|failed to connect to the docker API) at /m],
    },
    {
      ...friction("container-name-in-use", "usage_error", "A container of the same name is left from an earlier run"),
      patterns: [/^(?:docker: )?Error response from daemon: Conflict\. The container name /m],
    },
    {
      ...friction("kubernetes-context-not-found", "usage_error", "There is no Kubernetes context `{subject}`"),
      patterns: [/^error: no context exists with the name: "(?<subject>[^"\n]+)"/m],
    },
    {
      ...cause.PERMISSION_DENIED,
      patterns: [/^(?:.{1,80}: )?permission denied while trying to connect to the [Dd]ocker /m],
    },
    { ...cause.PORT_IN_USE, patterns: [/\bBind for \S+ failed: port is already allocated/] },
    {
      ...cause.PACKAGE_NOT_FOUND,
      patterns: [/^(?:docker: )?Error response from daemon: pull access denied for (?<subject>[^\s,]+)/m],
    },
    { ...cause.UNKNOWN_SUBCOMMAND, patterns: [/^(?<program>docker): unknown command: docker (?<subject>[\w-]+)/m] },
    { ...cause.WRONG_ARGUMENTS, patterns: [/^(?<program>docker): 'docker [\w ]+' (?:requires|accepts) /m] },
    { ...cause.UNKNOWN_SCRIPT, patterns: [/^no such service: (?<subject>[\w.-]+)/m] },
    {
      ...cause.OUTSIDE_PROJECT,
      patterns: [/^no configuration file provided: not found/m, /\bfailed to read dockerfile: open \S+ no such file/],
    },
    {
      ...cause.MISSING_PATH,
      patterns: [/^env file (?<subject>\S+) not found: /m, /^error: the path "(?<subject>[^"\n]+)" does not exist/m],
    },
    { ...cause.CONNECTION_REFUSED, patterns: [/^The connection to the server \S+ was refused/m] },
    { ...cause.NOT_AUTHENTICATED, patterns: [/^error: You must be logged in to the server/m] },
  ],
};

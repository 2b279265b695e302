import { byReach, type Members } from "../cluster/summarise.js";
import type { Occurrence } from "../model/cluster.js";
import type { Scope } from "../model/fix.js";
import type { FailureClass } from "../model/signature.js";

/** Failures that are about the machine or the client, and so are the same in every project. */
const MACHINE_FACTS: ReadonlySet<FailureClass> = new Set(["command_not_found", "shell_syntax", "usage_error"]);

/**
 * A fix is for the whole machine only if its failure is a fact about the machine and was met in several projects.
 * Otherwise it is for the project that suffers most, and is derived from that project's failures alone.
 */
export function chooseScope(members: Members): { scope: Scope; members: Members } {
  const [root, ...others] = byReach(members, ({ project }) => project);
  if (root === undefined || (others.length > 0 && isMachineFact(members[0])))
    return { scope: { kind: "machine" }, members };
  const own = members.filter(({ project }) => project === root) as [Occurrence, ...Occurrence[]];
  return { scope: { kind: "project", root }, members: own };
}

function isMachineFact({ kind, failure: { diagnosis } }: Occurrence): boolean {
  return kind !== "shell" || (MACHINE_FACTS.has(diagnosis.class) && diagnosis.signature.cause !== "unknown-script");
}

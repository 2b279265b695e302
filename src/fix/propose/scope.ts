import { isOccurrence, type Occurrence } from "../../core/model/cluster.js";
import { distinct, groupBy } from "../../core/model/collections.js";
import type { Scope } from "../../core/model/fix.js";
import type { Observation } from "../../core/model/observation.js";
import { isMissingProgram } from "../../core/model/signature.js";
import { dependsOnProject, failureScopeOf, isAboutAVersion, isAboutClientTools } from "../../diagnose/cluster/locus.js";
import { bySessionCount, type Members } from "../../diagnose/cluster/summarise.js";
import { findWorkaround } from "../../diagnose/cluster/workaround.js";

export interface Scoped<Member extends Observation = Occurrence> {
  readonly scope: Scope;
  /** The members in that scope, from which alone a fix for it is derived. */
  readonly members: Members<Member>;
}

/** The scopes that a fix could have, best first: the whole machine if it qualifies, then each project by its reach. */
export function candidateScopes<Member extends Observation>(members: Members<Member>): Scoped<Member>[] {
  const byProject = groupBy(members, ({ project }) => project);
  const projects = bySessionCount(members, ({ project }) => project).map(
    (root): Scoped<Member> => ({ scope: { kind: "project", root }, members: byProject.get(root) as Members<Member> }),
  );
  const isMachineWide = projects.length === 0 || (projects.length > 1 && holdsEverywhere(members));
  return isMachineWide ? [{ scope: { kind: "machine" }, members }, ...projects] : projects;
}

/** The scope whose files take the advice. A fact about this machine stays out of the team's, wherever it was met. */
export function filingScope({ scope, members }: Scoped<Observation>): Scope {
  return failureScopeOf(members, findWorkaround(members)).kind === "machine" ? { kind: "machine" } : scope;
}

/** Whether a fix would hold in every project: for a client's tools, or a program that several projects got round alike. */
function holdsEverywhere(members: Members<Observation>): boolean {
  // What a person says or declines in several projects is their own way of working.
  if (!isOccurrence(members[0])) return true;
  const workaround = findWorkaround(members);
  if (isAboutClientTools(members, workaround)) return true;
  const { signature } = members[0].diagnosis;
  const correction = workaround?.correction;
  const isAboutAProgram = isMissingProgram(signature, correction?.command[0]) || isAboutAVersion(signature.cause);
  const isAboutTheShell = correction?.change.kind === "quote";
  if (!correction || !(isAboutAProgram || isAboutTheShell) || dependsOnProject(correction.change)) return false;
  const { change } = correction;
  const agrees = ({ recovery }: Occurrence): boolean => JSON.stringify(recovery?.change) === JSON.stringify(change);
  return (
    distinct(
      members
        .filter(isOccurrence)
        .filter(agrees)
        .map(({ project }) => project),
    ).length > 1
  );
}

import type { Locus, Workaround } from "../../core/model/cluster.js";
import { type Change, type Correction, wordsChangedBy } from "../../core/model/correction.js";
import type { Observation } from "../../core/model/observation.js";
import { isMissingProgram } from "../../core/model/signature.js";
import { parseCommandLine } from "../../core/shell/parse.js";

const machine = (reason: string): Locus => ({ kind: "machine", reason });
const project = (reason: string): Locus => ({ kind: "project", reason });

/** Whether a failure is a fact about this machine or about a project. A fix's scope also needs the evidence to agree. */
export function failureScopeOf(
  members: readonly [Observation, ...Observation[]],
  workaround: Workaround | null,
): Locus {
  const { signature, class: failureClass, nature } = members[0].diagnosis;
  const isInSeveral = members.some((member) => member.project !== members[0].project);
  if (members[0].type !== "failure")
    return isInSeveral ? machine("it was seen in several projects") : project("it was seen in no other");
  if (nature === "work") return project("it is feedback on the project's code");
  if (isAboutClientTools(members, workaround)) return machine("a client's tools behave the same in every project");
  if (workaround?.correction && holdsPersonalValue(workaround.correction))
    return machine("what worked names an account, a path or an address of your own");
  if (signature.cause === "externally-managed-python") return machine("the installed Python is the system's");
  if (workaround?.correction && dependsOnProject(workaround.correction.change))
    return project("what worked depends on the project's layout or launcher");
  if (members.some(callsMissingProgram)) return machine("the program is not on the PATH");
  if (failureClass === "shell_syntax") return machine("the shell is the same in every project");
  if (failureClass === "network" || signature.cause === "not-authenticated")
    return machine("it comes from the network or an account");
  if (isAboutAVersion(signature.cause)) return machine("the installed version decides what a program accepts");
  return project(isInSeveral ? "nothing shows that one answer holds for all of them" : "it was seen in no other");
}

/** Whether the failures are errors of a client's own tools. If some were in the shell, several projects must have met those. */
export function isAboutClientTools(members: readonly Observation[], workaround: Workaround | null): boolean {
  const inTools = members.filter(({ type, kind }) => type === "failure" && kind !== "shell");
  if (inTools.length === members.length) return true;
  return !workaround?.correction && inTools.some(({ project }) => project !== inTools[0]?.project);
}

export function isAboutAVersion(cause: string): boolean {
  return cause === "unknown-option" || cause === "unknown-subcommand";
}

/** A relative path, or a launcher such as `uv run`, means something else in every project. */
export function dependsOnProject(change: Change): boolean {
  if (change.kind === "prefix") return change.to.some((word) => /^[^/]+\/|^(?:run|exec|npx|bunx)$/.test(word));
  return !["unwrap", "flags", "quote"].includes(change.kind);
}

/** Whether the agent itself called the missing program, by its bare name. Any other is the project's concern. */
function callsMissingProgram({ input, diagnosis }: Observation): boolean {
  const { signature } = diagnosis;
  const name = signature.program ?? "/";
  return (
    !name.includes("/") &&
    isMissingProgram(signature, name) &&
    parseCommandLine(input ?? "").invocations.some(({ words }) => words[0] === name)
  );
}

/** A path in somebody's home or on their disks, an e-mail or network address, or a long number or id. */
const PERSONAL_VALUE =
  /(?:^|[=:,])(?:~|\/(?:Users|home|root|Volumes|mnt|media)\/|[A-Za-z]:\/)|\/\/[\w.:-]+@|\w@[\w-]+\.[a-z]{2}|\b\d{1,3}(?:\.\d{1,3}){3}\b|\d{6}|\b(?=[a-f]*\d)[\da-f]{8,}\b/i;
/** An option or a variable that says who is acting, or for whom. */
const PERSONAL_NAME =
  /(?:^|[-_])(?:account|user(?:name)?|login|e?mail|profile|owner|tenant|subscription|org(?:ani[sz]ation)?|customer|context|identity|host(?:name)?)(?:[-_](?:id|name))?$|(?:project|team|client|workspace)[-_]id$|^-u$/i;

/** Whether advice on this correction would quote a value that is one person's, and not for a file that their team reads. */
function holdsPersonalValue({ command, change }: Correction): boolean {
  const words = [...command, ...wordsChangedBy(change)];
  return words.some((word, at) => {
    const [name = "", value = word.startsWith("-") ? words[at + 1] : undefined] = word.split("=");
    return PERSONAL_VALUE.test(word) || (PERSONAL_NAME.test(name) && value !== undefined && !value.startsWith("-"));
  });
}

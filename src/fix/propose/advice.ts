import type { LocalClient } from "../../clients/client.js";
import { LOCAL_CLIENTS, localClientNamed } from "../../clients/registry.js";
import type { Occurrence, Workaround } from "../../core/model/cluster.js";
import { type Correction, errorExplains, instructionFor } from "../../core/model/correction.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { Fix } from "../../core/model/fix.js";
import type { Observation } from "../../core/model/observation.js";
import type { Rule } from "../../core/model/rule.js";
import type { Diagnosis } from "../../core/model/signature.js";
import { count, isPlainWord } from "../../core/model/text.js";
import { REDACTED } from "../../core/redact/mark.js";
import { bySessionCount, type Members } from "../../diagnose/cluster/summarise.js";
import { findWorkaround } from "../../diagnose/cluster/workaround.js";
import { RULES } from "../../diagnose/label/rulebook.js";
import { risksOf } from "../gate/correction.js";
import { candidateScopes, type Scoped } from "./scope.js";

type DerivedAdvice = Pick<Fix, "source" | "advice" | "correction">;

export interface Audience<Member extends Observation = Occurrence> extends Scoped<Member> {
  /** The client that met the failure most. */
  readonly client: LocalClient;
}

export interface ScopedAdvice extends Audience {
  readonly advice: DerivedAdvice;
}

/** The sources of advice that need no model, best first. The loop, `propose`, `status` and the summary all ask these. */
const ADVICE_SOURCES: readonly ((audience: Audience) => DerivedAdvice | null)[] = [fromRecoveries, fromStock];

/** What to tell the agent, in the best scope for which that is known. It never guesses. */
export function findAdvice(
  members: Members,
  holds: (found: ScopedAdvice) => boolean = () => true,
): ScopedAdvice | null {
  for (const audience of audiencesOf(members)) {
    const [advice] = ADVICE_SOURCES.flatMap((source) => source(audience) ?? []);
    if (advice && holds({ ...audience, advice })) return { ...audience, advice };
  }
  return null;
}

/** The scopes that a fix could have, best first, each with the client to write it for. */
export function audiencesOf<Member extends Observation>(members: Members<Member>): Audience<Member>[] {
  const [first, ...others] = members.filter(isOfLocalClient);
  return (first ? candidateScopes([first, ...others]) : []).map((scoped) => ({
    ...scoped,
    client: localClientNamed(bySessionCount(scoped.members, (member) => member.agent)[0] as string),
  }));
}

/** A trajectory or a trace does not say where its agent takes instructions from. */
function isOfLocalClient({ agent }: Observation): boolean {
  return LOCAL_CLIENTS.some(({ name }) => name === agent);
}

/** What the recoveries agree on. One that switched off a safeguard gives way to stock advice, if there is any. */
function fromRecoveries(audience: Audience): DerivedAdvice | null {
  const { diagnosis } = audience.members[0].failure;
  const correction = diagnosis.nature === "friction" ? findWorkaround(audience.members)?.correction : null;
  if (!correction || (fromStock(audience) && risksOf(correction).length > 0)) return null;
  return { source: "recoveries", advice: wordAdvice(correction, diagnosis), correction };
}

function fromStock({ members, client }: Audience): DerivedAdvice | null {
  const isOwn = ({ cause }: Rule): boolean => cause === members[0].failure.diagnosis.signature.cause;
  const advice = (client.errors.find(isOwn) ?? RULES.mistakes.find(isOwn))?.advice;
  return advice === undefined ? null : { source: "stock", advice, correction: null };
}

/** Such as "Use `bun`, not `rtk bun`: `rtk` has no `bun` subcommand." */
function wordAdvice(correction: Correction, { signature, class: failureClass, title }: Diagnosis): string {
  const { cause, program, subject } = signature;
  const instruction = instructionFor(correction);
  const secret = instruction.includes(REDACTED) ? ` Put the real secret in place of ${REDACTED}.` : "";
  // Anyone can write a tool's output, so no more than a single plain word of it may become a standing instruction.
  const quoted = [...(program?.split(" ") ?? []), ...(subject === null ? [] : [subject])];
  if (cause === "unrecognised" || !quoted.every(isPlainWord)) return `${instruction}.${secret}`;
  const error = title.replace(/^[A-Z](?=[a-z ])/, (first) => first.toLowerCase());
  const { change } = correction;
  // That `cat` has no option `-A` is true whatever the agent does. That a program is not found is true only otherwise.
  const dropsWhatFailed =
    ["prefix", "unwrap", "flags", "quote"].includes(change.kind) && errorExplains(change, signature, failureClass);
  return `${instruction}${dropsWhatFailed ? ":" : ". Otherwise"} ${error}.${secret}`;
}

export function noFixKnown(members: Members<Observation>): FlywheelError {
  const { cluster, diagnosis } = members[0];
  const why = members.some(isOfLocalClient)
    ? whyNone(diagnosis, findWorkaround(members))
    : "it was seen only in trajectories or traces, which do not say where their agent takes instructions from";
  const message = `No fix is known for ${cluster}: ${why}.`;
  return new FlywheelError("no_fix_known", message, `Run \`flywheel show ${cluster}\` to see what the agent did.`);
}

function whyNone({ nature }: Diagnosis, workaround: Workaround | null): string {
  if (nature === "work") return "it is the ordinary feedback of development, not a mistake to prevent";
  if (workaround === null) return "the agent was never seen to recover from it";
  if (workaround.correction)
    return "what worked depends on the project, and no two sessions of one project agree on it";
  if (workaround.recoveredSessions === 1) return "only one session recovered from it, and one is not agreement";
  return `${count(workaround.recoveredSessions, "session")} recovered from it, but not by one change to the command that can be stated as a rule`;
}

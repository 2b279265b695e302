import type { Occurrence } from "../../core/model/cluster.js";
import { distinct, groupBy, pick } from "../../core/model/collections.js";
import { relativeWithin } from "../../core/model/paths.js";
import { dayOf } from "../../core/model/periods.js";
import { clipEnd, clipMiddle } from "../../core/model/text.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import type { Store } from "../../platform/store/store.js";
import type { Example, Step } from "./data.js";

export const EXAMPLES_PER_CLUSTER = 5;
const STEPS = { before: 3, after: 6 };
const LONGEST = { prompt: 240, input: 700, output: 700, step: 160 };

/** Picks a cluster's examples: recovered and recent ones first, from every place, and no command twice from one. */
export function chooseExamples(members: Members, placeOf: (member: Occurrence) => number): Occurrence[] {
  const preferred = members.toReversed().sort((a, b) => Number(!a.recovery) - Number(!b.recovery));
  const firstOfEach = (keyOf: (member: Occurrence) => unknown): Occurrence[] =>
    [...groupBy(preferred, keyOf).values()].map(([first]) => first);
  return distinct([
    ...firstOfEach(({ agent }) => agent),
    ...firstOfEach(({ project }) => project),
    ...firstOfEach((member) => `${placeOf(member)} ${member.input}`),
  ]).slice(0, EXAMPLES_PER_CLUSTER);
}

export function describeExample(store: Store, member: Occurrence, place: number): Example {
  const { startedAt, input, output, failure, recovery, recoveredBy } = member;
  const shortened = (text: string | null): string | null => text && clipMiddle(text, LONGEST.input);
  const after = recovery?.after;
  return {
    ...pick(member, "session", "tool", "exitCode", "detour"),
    ...pick(failure, "message", "hidden", "stopped"),
    day: dayOf(startedAt),
    place,
    prompt: clipEnd(store.episodes.find(member.episode)?.prompt ?? "", LONGEST.prompt),
    input: shortened(input),
    output: clipMiddle(output ?? "", LONGEST.output),
    worked: recoveredBy && {
      tool: recoveredBy.tool,
      input: shortened(recoveredBy.input),
      first: after ? shortened(after.kind === "shell" ? after.input : `${after.kind} ${after.input ?? ""}`) : null,
    },
    steps: stepsAround(store, member),
  };
}

function stepsAround(store: Store, member: Occurrence): Step[] {
  const steps = store.calls.around(member, STEPS.before, STEPS.after).map(
    ({ id, tool, kind, input, status }): Step => ({
      tool,
      kind,
      input:
        input && clipEnd(relativeWithin(member.project ?? "", kind === "shell" ? "" : input) ?? input, LONGEST.step),
      status,
      role: id === member.id ? "failure" : id === member.recovery?.call ? "recovery" : null,
    }),
  );
  const recovery = steps.findIndex(({ role }) => role === "recovery");
  return recovery < 0 ? steps : steps.slice(0, recovery + 2);
}

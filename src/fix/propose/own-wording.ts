import { type Correction, wordsChangedBy } from "../../core/model/correction.js";
import type { Criterion } from "../../core/model/criterion.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { Draft, Fix } from "../../core/model/fix.js";
import { commandsNamedIn, isWarnedOfAt } from "../../core/model/named-commands.js";
import type { Observation } from "../../core/model/observation.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import { findWorkaround } from "../../diagnose/cluster/workaround.js";
import type { Context } from "../../platform/context.js";
import { DEFAULT_KIND, KINDS, kindNamed } from "../kinds/list.js";
import { advisedForm, correctionTo } from "./advised-form.js";
import { sealCriterion } from "./criterion.js";
import { briefingFor, fixFromDraft, PERSON, type ProposalRequest } from "./from-draft.js";

/** Far above what the gate lets into a file. */
const MAX_TEXT_CHARACTERS = 10_000;

export interface Wording extends ProposalRequest {
  readonly text: string;
  readonly command?: string | undefined;
}

/** A note or a guard in the user's words. The criterion is the recorded one, as for any other fix. */
export function wordedFix({ store, machine }: Context, all: Members<Observation>, wording: Wording): Fix {
  const { text: advice, kind = DEFAULT_KIND, target } = wording;
  const { fromAdvice } = kindNamed(kind).drafting;
  if (fromAdvice === null) {
    const nouns = KINDS.flatMap(({ noun, drafting }) => (drafting.fromAdvice ? noun : []));
    throw new FlywheelError("bad_input", `Your own text makes ${nouns.join(" or ")}.`, "Leave out --kind, or --text.");
  }
  if (advice.trim() === "" || advice.length > MAX_TEXT_CHARACTERS)
    throw new FlywheelError("bad_input", "The text is empty, or far too long.", "Give --text a sentence or two.");
  const briefing = briefingFor(all, { kind, target }, machine);
  const criterion = sealCriterion(briefing.members, store);
  const correction = wording.command === undefined ? correctionMeantBy(advice, briefing.members, criterion) : null;
  const command = wording.command ?? (correction && advisedForm(correction, criterion)) ?? "";
  const origin = { briefing, criterion, author: PERSON, target, correction };
  return fixFromDraft({ kind, ...fromAdvice(advice, command) } as Draft, origin, machine);
}

/** The rule that the proofs will test: what worked, if the text advises that, or else a command that the text quotes. */
function correctionMeantBy(text: string, members: Members<Observation>, criterion: Criterion): Correction | null {
  const worked = findWorkaround(members)?.correction;
  if (worked && advises(text, worked)) return worked;
  const advised = commandsNamedIn(text).filter(({ isWarning }) => !isWarning);
  return advised.map(({ command }) => correctionTo(command, criterion)).find(Boolean) ?? null;
}

/** It names each word that the change brings in and warns of none. Of a change that only drops words, it warns of those. */
function advises(text: string, { change }: Correction): boolean {
  const prose = text.replaceAll("`", "");
  const said = [...prose.matchAll(/[^\s,;()"']+/g)].map(({ 0: word, index }) => ({
    word: word.replace(/(?<=[^.:!])[.:!]$/, ""),
    isWarning: isWarnedOfAt(prose, index),
  }));
  const onlyDrops = change.kind === "unwrap" || (change.kind === "flags" && change.add.length === 0);
  const wanted = wordsChangedBy(change);
  const isSaid = (each: string): boolean =>
    said.some(({ word, isWarning }) => word === each && isWarning === onlyDrops);
  return wanted.length > 0 && wanted.every(isSaid);
}

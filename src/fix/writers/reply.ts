import * as v from "valibot";
import { FlywheelError } from "../../core/model/errors.js";
import type { Draft, FixKind } from "../../core/model/fix.js";
import { type JsonObject, parseObject } from "../../core/model/json.js";
import { clipEnd } from "../../core/model/text.js";
import type { DraftFields, DraftForm } from "../kinds/kind.js";
import { formFitting, kindNamed } from "../kinds/list.js";

const MAX_REPLY_LENGTH = 32_000;
const SAYS_WHAT_SUCCESS_IS = /test|check|criteri|eval|verif|assert|expect|witness|success|proof|condition/i;

const ANY_TEXT = v.string("must be a string");
const TEXT = v.pipe(ANY_TEXT, v.regex(/\S/, "must not be empty"));

/** The one form of reply that is no kind of fix. */
export const NO_FIX = { use: "The evidence shows no fix. Do not guess.", fields: { reason: "One sentence" } };

/** A writer may say that it knows no fix, which is better than a guess. */
export type Reply = Draft | { readonly kind: "none"; readonly reason: string };

/** Takes one JSON object in one of the forms that the brief gives. The error's message is for the writer to act on. */
export function parseReply(text: string, kinds: readonly FixKind[]): Reply {
  const object = objectIn(text);
  const criterion = Object.keys(object).find((key) => SAYS_WHAT_SUCCESS_IS.test(key));
  if (criterion !== undefined) {
    throw badReply(`It supplies "${clipEnd(criterion, 40)}". A writer never supplies a test or a criterion.`);
  }
  const kind = [...kinds, "none" as const].find((each) => each === object.kind);
  if (kind === undefined) throw badReply(`"kind" must be one of: ${kinds.join(", ")}, none.`);
  const result = v.safeParse(schemaOf(kind === "none" ? NO_FIX : formFitting(kindNamed(kind), object)), object);
  if (result.success) return result.output as Reply;
  throw badReply(result.issues.map(describe).join(" "));
}

function schemaOf({ fields, optional = [], mayBeEmpty = [] }: DraftForm<DraftFields>): v.GenericSchema {
  const entries = Object.keys(fields).map((name) => {
    const text = mayBeEmpty.includes(name) ? ANY_TEXT : TEXT;
    return [name, optional.includes(name) ? v.optional(text) : text] as const;
  });
  return v.strictObject({ kind: TEXT, ...Object.fromEntries(entries) });
}

/** Allows the two wrappings that say nothing: a code fence, and the thinking that some local models print first. */
function objectIn(reply: string): JsonObject {
  const text = reply.trim();
  const answer = text.startsWith("<think>") ? text.slice(text.indexOf("</think>") + "</think>".length).trim() : text;
  if (answer === "") throw badReply("It is empty.");
  if (answer.length > MAX_REPLY_LENGTH) throw badReply(`It is longer than ${MAX_REPLY_LENGTH} characters.`);
  const object = parseObject(/^```(?:json)?\r?\n(.*)\n```$/is.exec(answer)?.[1] ?? answer);
  if (object) return object;
  throw badReply("It is not one JSON object with nothing around it.");
}

function describe(issue: v.BaseIssue<unknown>): string {
  const field = `"${clipEnd(v.getDotPath(issue) ?? "", 40)}"`;
  if (issue.type !== "strict_object") return `${field} ${issue.message}.`;
  return issue.expected === "never" ? `${field} is not a field of this form.` : `${field} is missing.`;
}

function badReply(reason: string): FlywheelError {
  return new FlywheelError("bad_input", reason, "");
}

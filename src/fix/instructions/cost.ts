import { localClientNamed } from "../../clients/registry.js";
import type { InstructionFormat } from "../../clients/shared/instructions.js";
import type { Fix } from "../../core/model/fix.js";
import { type Skill, skillIn } from "../../core/model/skill.js";
import { BYTES_PER_TOKEN } from "../gate/budget.js";

export const TOKEN_ESTIMATE = `UTF-8 bytes divided by ${BYTES_PER_TOKEN}`;

export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

/** All that a client shows of a skill until it is used. */
export function listingOf({ name, description }: Omit<Skill, "body">, format: InstructionFormat): string {
  return format.listsSkillsByName || description === "" ? name : `${name}: ${description}`;
}

/** What a fix adds to the context of every session, in the client that it was written for. */
export function tokensPerSession(fix: Fix): number {
  if (fix.kind === "guard" || fix.kind === "environment") return 0;
  const format = localClientNamed(fix.agents[0]).instructions;
  const skill = fix.kind === "skill" ? skillIn(fix.edit.lines) : null;
  if (skill) return estimateTokens(listingOf(skill, format));
  return estimateTokens(
    fix.edit.lines.filter((line) => !(format.stripsComments && line.startsWith("<!--"))).join("\n"),
  );
}

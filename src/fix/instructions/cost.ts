import type { InstructionFormat } from "../../clients/shared/instructions.js";
import type { Skill } from "../../core/model/skill.js";
import { BYTES_PER_TOKEN } from "../gate/budget.js";

export const TOKEN_ESTIMATE = `UTF-8 bytes divided by ${BYTES_PER_TOKEN}`;

export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

/** All that a client shows of a skill until it is used. */
export function listingOf({ name, description }: Omit<Skill, "body">, format: InstructionFormat): string {
  return format.listsSkillsByName || description === "" ? name : `${name}: ${description}`;
}

/** An Agent Skill, as specified at agentskills.io. */
export interface Skill {
  readonly name: string;
  readonly description: string;
  readonly body: string;
}

export const SKILL_FILE = "SKILL.md";

const FRONT_MATTER = /^---\nname: "([^"\n]*)"\ndescription: ("(?:[^"\\\p{Cc}]|\\["\\])*")\n---\n\n/u;

/** A JSON string is a YAML one, so no text can add a field, such as the one that grants tools. */
export function skillLines({ name, description, body }: Skill): string[] {
  const fields = [`name: ${JSON.stringify(name)}`, `description: ${JSON.stringify(description)}`];
  return ["---", ...fields, "---", "", ...body.split(/\r?\n/)];
}

/** The reverse of `skillLines`. Null for any other front matter. */
export function skillIn(lines: readonly string[]): Skill | null {
  const text = lines.join("\n");
  const [front, name = "", description = ""] = FRONT_MATTER.exec(text) ?? [];
  return front ? { name, description: JSON.parse(description), body: text.slice(front.length) } : null;
}

/** Why a client would not take this skill, or null. */
export function faultInSkill({ name, description, body }: Skill): string | null {
  if (name.length > 64 || !/^[a-z\d]+(?:-[a-z\d]+)*$/.test(name))
    return "A skill's name must be up to 64 lower-case letters, digits and single hyphens between them.";
  if (description.trim() === "" || description.length > 1024)
    return "A skill's description must have 1 to 1,024 characters.";
  // Clients put the description between XML tags, and some end the front matter at any three hyphens.
  if (/[<>]|---/.test(description)) return "A skill's description must hold no angle bracket and no `---`.";
  return body.trim() === "" ? "A skill's body must not be empty." : null;
}

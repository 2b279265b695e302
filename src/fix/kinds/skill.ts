import { basename, dirname, join } from "node:path";
import type { InstructionChange } from "../../core/model/change.js";
import { sameWords } from "../../core/model/collections.js";
import { block } from "../../core/model/decision.js";
import { isWithin } from "../../core/model/paths.js";
import { faultInSkill, SKILL_FILE, type Skill, skillIn, skillLines } from "../../core/model/skill.js";
import { singleSpaced } from "../../core/model/text.js";
import { safeExcerpt } from "../../core/redact/excerpt.js";
import { frontMatterOf } from "../../core/text-edit/front-matter.js";
import type { Insertion } from "../../core/text-edit/insertion.js";
import { MAX_REWORDING_CHARACTERS, type Rewording, readLines } from "../../platform/advice/reworded.js";
import { resolveLinks } from "../../platform/system/files.js";
import { listingOf } from "../instructions/read.js";
import { armsWithFiles, filler, inSandboxHome, isPersonal } from "./instruction-files.js";
import { badDraft, type Kind } from "./kind.js";

type SkillChange = InstructionChange & { readonly correction: null; readonly edit: Insertion };

type SkillDraft = { readonly name: string; readonly description: string; readonly body: string };

const PERSONAL = { kind: "machine" } as const;
const PLACEBO_NAME = "nothing-in-particular";

/** An Agent Skill: a new `SKILL.md`, which the client loads when its description fits the task. */
export const skill: Kind<"skill", SkillChange, SkillDraft> = {
  name: "skill",
  noun: "a skill",
  drafting: {
    forms: [
      {
        use: "The cure is a procedure of several steps, which only some tasks need.",
        fields: {
          name: "lower-case-with-hyphens",
          description: "One line on what it does and when to use it",
          body: "The steps, in at most 12 lines of Markdown",
        },
      },
    ],
    adviceField: "description",
    isOfferedByDefault: true,
    requires: null,
    claimsTarget: (path) => basename(path) === SKILL_FILE,
    fromAdvice: null,
    placeholder: (text) => ({ name: "placeholder", description: text, body: text }),
    fromDraft({ name, body }, { advice, client, filingScope, machine, target }) {
      const written = { name, description: advice, body: body.trim() };
      const fault = faultInSkill(written);
      if (fault) throw badDraft(fault);
      // A target is a skill's own file, or a folder of skills.
      const named = target !== null && /\.md$/i.test(target) ? dirname(dirname(target)) : target;
      const edit = creationOf(written, named ?? client.instructions.skillsFolder(filingScope, machine));
      return { correction: null, agents: [client.name], edit };
    },
    toDraft: ({ edit }) => skillIn(edit.lines) as Skill,
    targetHint: "A skill is a SKILL.md in a folder that has the skill's name.",
  },
  isSame: (one, other) => bodyOf(one) === bodyOf(other),
  *check({ edit }) {
    const written = skillIn(edit.lines);
    const fault =
      written && basename(edit.path) === SKILL_FILE && nameOf(edit) === written.name
        ? faultInSkill(written)
        : "A skill is a SKILL.md in a folder of its name, with only a name and a description in its front matter.";
    if (fault) yield block("invalid_skill", fault);
  },
  loading: {
    personalFolder: (client, machine) => client.instructions.skillsFolder(PERSONAL, machine),
    isLoaded: (client, path, scope, machine) =>
      resolveLinks(client.instructions.skillsFolder(scope, machine)) === dirname(dirname(path)),
    textPerSession: ({ advice, edit }, client) =>
      listingOf({ name: nameOf(edit), description: advice }, client.instructions),
    readRewording,
  },
  metric: "recurrence",
  trial: {
    arms(fix, { client, machine }) {
      const folder =
        client && isPersonal(fix, "skillsFolder", machine)
          ? inSandboxHome((sandboxed) => client.instructions.skillsFolder(PERSONAL, sandboxed), machine)
          : (client?.instructions.skillsFolder({ kind: "project", root: "." }, machine) ?? ".agents/skills");
      const name = `${nameOf(fix.edit)}/${SKILL_FILE}`;
      const file = { path: join(folder, name), text: `${fix.edit.lines.join("\n")}\n` };
      // Codex lists a skill by its name and file, without its description.
      return armsWithFiles([], [file], [fix.advice, name]);
    },
    placebo(fix) {
      const advice = filler(fix.advice.length);
      const body = filler(fix.edit.lines.join("\n").length - advice.length);
      const edit = creationOf({ name: PLACEBO_NAME, description: advice, body }, dirname(dirname(fix.edit.path)));
      return { ...fix, advice, edit };
    },
    reaches: (fix, project, machine) => isPersonal(fix, "skillsFolder", machine) || isWithin(project, fix.edit.path),
  },
  fieldTrial: () => null,
};

function creationOf(written: Skill, folder: string): Insertion {
  return { path: join(folder, written.name, SKILL_FILE), anchor: [], side: "after", lines: skillLines(written) };
}

function nameOf({ path }: { readonly path: string }): string {
  return basename(dirname(path));
}

function bodyOf({ edit }: SkillChange): string {
  return singleSpaced(skillIn(edit.lines)?.body ?? edit.lines.join("\n"));
}

function readRewording({ edit }: InstructionChange): Rewording | null {
  const [landed, lines] = [skillIn(edit.lines), readLines(edit.path)];
  const texts = lines.map(({ text }) => text);
  if (landed === null || lines.length === 0 || sameWords(texts, edit.lines)) return null;
  const { fields, length } = frontMatterOf(lines);
  const safe = (text: string): string => safeExcerpt(text.trim(), MAX_REWORDING_CHARACTERS);
  const unescaped = (fields.get("description")?.text ?? "").replace(/\\(["\\])/g, "$1");
  const description = safe(unescaped).replace(/[\s\p{Cc}]+/gu, " ");
  const body = safe(texts.slice(length).join("\n"));
  if (description === landed.description && body === landed.body) return null;
  return { advice: description, lines: skillLines({ name: landed.name, description, body }) };
}

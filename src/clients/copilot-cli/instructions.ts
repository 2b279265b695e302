import { join } from "node:path";
import {
  always,
  filesUnder,
  type InstructionFormat,
  type InstructionSource,
  type SessionSite,
  skillsIn,
} from "../instruction-files.js";
import { copilotCli } from "./index.js";

const NAMES = [".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"];
const SKILLS = [".github/skills", ".claude/skills", ".agents/skills"];

function sources({ machine, root, directory }: SessionSite): InstructionSource[] {
  const inProject = (name: string): string[] => [join(root, name), join(directory, name)];
  const rules = filesUnder(join(root, ".github/instructions")).filter((path) => path.endsWith(".instructions.md"));
  const reason = "for the files that its applyTo names";
  return [
    ...always([copilotCli.instructionFile({ kind: "machine" }, machine), ...NAMES.flatMap(inProject)]),
    ...always(rules, "rule").map((rule): InstructionSource => ({ ...rule, loads: "on_demand", reason })),
    ...skillsIn([copilotCli.skillsFolder({ kind: "machine" }, machine), ...SKILLS.flatMap(inProject)]),
  ];
}

export const INSTRUCTIONS: InstructionFormat = { sources };

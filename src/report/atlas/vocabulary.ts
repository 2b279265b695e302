import { CLIENTS } from "../../clients/registry.js";
import { groupBy, once, wordSet } from "../../core/model/collections.js";
import type { Cause } from "../../core/model/rule.js";
import type { Signature } from "../../core/model/signature.js";
import { BACKTICKS_RUN, SERVER_DOWN, WRONG_DIRECTORY } from "../../diagnose/label/context.js";
import { RULES } from "../../diagnose/label/rulebook.js";
import { EXIT_CODE_CAUSES, OWN_EXIT_CODE_CAUSES } from "../../diagnose/label/rules/exit-codes.js";
import { SYMPTOM_RULES } from "../../diagnose/label/rules/symptoms.js";

/** The words that an anonymized atlas may take from a transcript. Anyone's transcripts could hold any of them. */

const PROGRAMS = `awk bash biome black brew bun bundle bunx cargo cat cd chmod clang cmake composer cp curl dart deno diff
  docker dotnet eslint fd find flake8 gcc gem gh git go gofmt golangci-lint gradle grep head helm java javac jest jq
  kubectl ls make mkdir mv mvn mypy node npm npx perl php pip pip3 pnpm poetry prettier psql pytest python python3 rg rm
  ruby ruff rustc sed sh sort sqlite3 ssh sudo swift tail tar terraform timeout tmux tree tsc tsx unittest uv uvx vitest
  wc wget xargs yarn yq zsh numpy pandas requests yaml django setuptools`;
const SUBCOMMANDS = `add api apply branch build check checkout clone commit compose create exec fetch fmt format install
  issue lint list log merge pr pull push rebase run show stash status switch test typecheck vet view worktree`;
const TOOLS = "Bash Read Edit MultiEdit Write Glob Grep Task Agent Skill WebFetch WebSearch TodoWrite apply_patch";
const MODELS = `claude opus sonnet haiku gpt oss codex o1 o3 o4 4o gemini gemma flash pro lite mini nano max turbo preview
  latest thinking instruct coder deepseek qwen qwen2 qwen3 llama mistral devstral kimi k2 glm grok anthropic openai google`;

const commandWords = once(() => wordSet(`${PROGRAMS} ${SUBCOMMANDS} ${TOOLS}`));
const modelWords = once(() => wordSet(MODELS));

/** Well-known programs, subcommands and tools, flags of one letter and HTTP statuses. */
export function isCommonCommand(text: string): boolean {
  return text.split(" ").every((word) => commandWords().has(word) || /^(?:-[a-zA-Z]|[45]\d\d)$/.test(word));
}

/** A vendor's family with its version and date. A fine-tune or a deployment has other words in its name. */
export function isPublicModel(name: string): boolean {
  const parts = name.split(/[-./]/);
  const isWord = (part: string): boolean => modelWords().has(part);
  return parts.some(isWord) && parts.every((part) => isWord(part) || /^(?:\d{1,3}b?|20\d\d|20\d{6})$/.test(part));
}

const builtInRules = once(() => {
  const all: Cause[] = [
    ...Object.values(RULES).flat(),
    ...SYMPTOM_RULES,
    WRONG_DIRECTORY,
    BACKTICKS_RUN,
    SERVER_DOWN,
    ...EXIT_CODE_CAUSES.values(),
    ...OWN_EXIT_CODE_CAUSES.map(([, , cause]) => cause),
    ...CLIENTS.flatMap(({ errors }) => errors),
  ];
  return groupBy(all, ({ cause }) => cause);
});

/** The built-in rule's title, with its slots, from which a cluster's was made. Null for a user's rule, or for none. */
export function titleTemplateOf(signature: Signature, title: string): string | null {
  const rules = builtInRules().get(signature.cause);
  return rules ? (rules.find((rule) => fillTitle(rule.title, signature) === title) ?? rules[0]).title : null;
}

export function fillTitle(template: string, signature: Signature): string {
  return template.replace(/\{(program|subject)\}/g, (_slot, name: "program" | "subject") => signature[name] ?? "");
}

import { existsSync } from "node:fs";
import { CLIENTS } from "../../clients/registry.js";
import type { Witness } from "../../core/model/criterion.js";
import type { Machine } from "../../core/model/machine.js";
import { type ShellName, shellNamed } from "../../core/model/shells.js";
import type { Store } from "../../platform/store/store.js";
import { findProgram } from "../../platform/system/process.js";

const REPLAYED: readonly ShellName[] = ["bash", "zsh", "sh", "dash"];
const ZSH_ERROR = /^(?:\(eval\)|zsh):(?:\w+:)?\d+: /m;
const BASH_ERROR = /^(?:\S*\/)?bash: /m;
/** Older releases of a client left zsh's `=name` expansion on. */
const EQUALS_ERROR = /^(?:\(eval\)|zsh):\d+: \S+(?<!:) not found$/m;

/** A shell's program and options, or why there is none. Without `words`, it is the user's own. */
export type WitnessShell = { readonly words?: readonly string[] } | { readonly missing: string };

/** The shell in which the agent ran the witness. It is read from the stored call, so it is no part of a fix's id. */
export function findShell({ call, command }: Witness, store: Store, machine: Machine): WitnessShell {
  const recorded = store.calls.howRun(call);
  if (!recorded) return {};
  const clientShell = CLIENTS.find(({ name }) => name === recorded.agent)?.shell;
  const output = recorded.output ?? "";
  const builtIn = clientShell?.builtInPrograms?.find(
    (name) => `\n${output}`.includes(`\n${name}: `) && !command.includes(name),
  );
  if (builtIn) return { missing: `it failed in the client's built-in ${builtIn}, which the sandbox does not have` };
  const own = shellNamed(machine.env.SHELL ?? null);
  const name = recorded.shell ?? clientShell?.only ?? shellNamedByError(output) ?? (own === "zsh" ? own : "bash");
  if (!REPLAYED.includes(name)) return { missing: `the agent ran it in ${name}, in which nothing is replayed` };
  const program =
    own === name && existsSync(machine.env.SHELL as string) ? machine.env.SHELL : findProgram(name, machine);
  if (!program) return { missing: `the agent ran it in ${name}, which is not on the PATH` };
  const options = name === "zsh" ? (clientShell?.zshOptions ?? []) : [];
  const applied = options.filter((option) => option !== "NO_EQUALS" || !EQUALS_ERROR.test(output));
  return { words: [program, ...applied.flatMap((option) => ["-o", option])] };
}

function shellNamedByError(output: string): ShellName | null {
  return ZSH_ERROR.test(output) ? "zsh" : BASH_ERROR.test(output) ? "bash" : null;
}

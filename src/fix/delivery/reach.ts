import type { HookedClient } from "../../clients/client.js";
import { CLIENTS, HOOKED_CLIENTS } from "../../clients/registry.js";
import { changesEnvironment, type InstructionChange, isGuard } from "../../core/model/change.js";
import { distinct } from "../../core/model/collections.js";
import { FlywheelError } from "../../core/model/errors.js";
import { isInScope, type StoredFix } from "../../core/model/fix.js";
import { isInForce, type Reach, type SessionPlace } from "../../diagnose/cluster/standing.js";
import type { Context } from "../../platform/context.js";
import { hasGoneMissing } from "../apply/presence.js";
import { type HookHealth, hookHealth } from "./hook-health.js";
import { sourcesAt, whyNotLoaded } from "./loading.js";

/** Looks at each file and hook once, and only when asked. Make a new one for each question, since they change. */
export class CurrentReach implements Reach {
  readonly #seen = new Map<string, unknown>();

  constructor(private readonly context: Pick<Context, "store" | "machine">) {}

  obstacle(fix: StoredFix, place: SessionPlace): string | null {
    if (!isInScope(fix.scope, place.project))
      return `The fix is for another project than ${place.project ?? "the one that failed"}.`;
    const absence = this.absenceOf(fix);
    if (absence !== null) return absence;
    if (changesEnvironment(fix)) return isInForce(fix) ? null : "No replay has shown that the set-up command was run.";
    return isGuard(fix) ? this.#withoutHook(fix, place.agent) : orUnreadable(() => this.#withoutFile(fix, place));
  }

  absenceOf(fix: StoredFix): string | null {
    const gone = `The ${changesEnvironment(fix) ? "edit" : fix.kind} is no longer in its file.`;
    return this.#once(["absence", fix.id], () =>
      orUnreadable(() => (hasGoneMissing(fix, this.context.store.home) ? gone : null)),
    );
  }

  hookedSince(agent: string): number | null {
    return this.hookOf(agent)?.installedAt ?? null;
  }

  /** Null for a client that we have no hook for. */
  hookOf(name: string): HookHealth | null {
    const { store, machine } = this.context;
    const agent = hookedAgent(name);
    return agent ? this.#once(["hook", name], () => hookHealth({ home: store.home, machine, agent, store })) : null;
  }

  #withoutHook({ correction }: StoredFix, agent: string): string | null {
    const hook = this.hookOf(agent);
    if (hook === null) return `Flywheel has no hook for ${displayNameOf(agent)}, so a guard does nothing there.`;
    if (correction?.change.kind === "directory" && !hookedAgent(agent)?.hooks.seeDirectory)
      return `${displayNameOf(agent)} does not tell the hook in which folder a command runs, so this guard does nothing there.`;
    return hook.enforcesGuards
      ? null
      : `The guard needs the hook in ${displayNameOf(agent)}. ${hook.detail} ${hook.remedy}`;
  }

  /** Where a session began is not stored, so the project's root will do, and so will the folder of the call. */
  #withoutFile(fix: StoredFix & InstructionChange, { agent, project, directory }: SessionPlace): string | null {
    const { machine } = this.context;
    let reason: string | null = null;
    for (const start of distinct([project ?? machine.userHome, directory ?? project ?? machine.userHome])) {
      const sources = this.#once(["sources", agent, start], () => sourcesAt(agent, start, machine));
      const why = this.#once(["loaded", fix.id, agent, start], () => whyNotLoaded(fix, sources));
      if (why === null) return null;
      reason ??= why;
    }
    return `${displayNameOf(agent)} ${reason}.`;
  }

  #once<Value>(about: readonly string[], look: () => Value): Value {
    const key = about.join("\0");
    if (!this.#seen.has(key)) this.#seen.set(key, look());
    return this.#seen.get(key) as Value;
  }
}

/** A file that cannot be read is itself the obstacle to its fix, and does not hide every cluster. */
function orUnreadable(findObstacle: () => string | null): string | null {
  try {
    return findObstacle();
  } catch (error) {
    if (error instanceof FlywheelError) return error.message;
    throw error;
  }
}

function hookedAgent(agent: string): HookedClient | undefined {
  return HOOKED_CLIENTS.find(({ name }) => name === agent);
}

function displayNameOf(agent: string): string {
  return CLIENTS.find(({ name }) => name === agent)?.displayName ?? agent;
}

import type { HookedClient } from "../../clients/client.js";
import { CLIENTS, HOOKED_CLIENTS } from "../../clients/registry.js";
import { changesEnvironment, type InstructionChange, isGuard } from "../../core/model/change.js";
import { distinct } from "../../core/model/collections.js";
import { FlywheelError } from "../../core/model/errors.js";
import { isInScope, type StoredFix } from "../../core/model/fix.js";
import { isInForce, type Reach, type SessionPlace } from "../../diagnose/cluster/standing.js";
import type { Context } from "../../platform/context.js";
import { hasGoneMissing } from "../apply/presence.js";
import { findSourcesAt, whyNotLoaded } from "../instructions/loading.js";
import { checkHook, type HookHealth } from "./hook-health.js";

/** Whether fixes reach clients now. It reads each file and hook lazily and once, so make a new one for each query. */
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

  hookedSince(client: string): number | null {
    return this.hookOf(client)?.installedAt ?? null;
  }

  /** Null for a client that we have no hook for. */
  hookOf(name: string): HookHealth | null {
    const { store, machine } = this.context;
    const client = findHookedClient(name);
    return client ? this.#once(["hook", name], () => checkHook({ home: store.home, machine, client, store })) : null;
  }

  #withoutHook({ correction }: StoredFix, client: string): string | null {
    const hook = this.hookOf(client);
    if (hook === null) return `Flywheel has no hook for ${displayNameOf(client)}, so a guard does nothing there.`;
    if (correction?.change.kind === "directory" && !findHookedClient(client)?.hooks.seesDirectory)
      return `${displayNameOf(client)} does not tell the hook in which folder a command runs, so this guard does nothing there.`;
    return hook.enforcesGuards
      ? null
      : `The guard needs the hook in ${displayNameOf(client)}. ${hook.detail} ${hook.remedy}`;
  }

  /** Where a session began is not stored, so the project's root will do, and so will the folder of the call. */
  #withoutFile(fix: StoredFix & InstructionChange, { agent: client, project, directory }: SessionPlace): string | null {
    const { machine } = this.context;
    let reason: string | null = null;
    for (const start of distinct([project ?? machine.userHome, directory ?? project ?? machine.userHome])) {
      const sources = this.#once(["sources", client, start], () => findSourcesAt(client, start, machine));
      const why = this.#once(["loaded", fix.id, client, start], () => whyNotLoaded(fix, sources));
      if (why === null) return null;
      reason ??= why;
    }
    return `${displayNameOf(client)} ${reason}.`;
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

function findHookedClient(client: string): HookedClient | undefined {
  return HOOKED_CLIENTS.find(({ name }) => name === client);
}

function displayNameOf(client: string): string {
  return CLIENTS.find(({ name }) => name === client)?.displayName ?? client;
}

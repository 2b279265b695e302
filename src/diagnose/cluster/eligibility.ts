import type { Cluster } from "../../core/model/cluster.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { Policy } from "../../core/model/policy.js";
import { count } from "../../core/model/text.js";
import { readConfig } from "../../platform/config/config.js";

/** The gate's settings, or why they cannot be read. The gate then lands nothing, but clusters can still be listed. */
export type GateSettings = Policy | FlywheelError;

export function gateSettingsIn(home: string): GateSettings {
  try {
    return readConfig(home).gate;
  } catch (error) {
    if (error instanceof FlywheelError) return error;
    throw error;
  }
}

export function isSeenOftenEnough(sessions: number, gate: GateSettings): boolean {
  return !(gate instanceof FlywheelError) && sessions >= gate.minSessions;
}

/** Whether a fix could land without a person, in words. Null where no fix is wanted. */
export function describeEligibility({ type, eligible, nature, state }: Cluster, gate: GateSettings): string | null {
  if (type !== "failure" || nature === "work" || state === "ignored" || state === "fixed") return null;
  if (gate instanceof FlywheelError) return `none while the settings are wrong. ${gate.message}`;
  if (gate.alwaysAsk) return "none, because gate.alwaysAsk is set";
  return eligible
    ? "eligible, once a fix is proven and passes the gate"
    : `not until the call has failed in ${count(gate.minSessions, "session")}`;
}

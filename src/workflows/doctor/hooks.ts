import { type HookSetting, type HookState, hookHealth, isHookNeeded } from "../../fix/delivery/hook-health.js";
import { type Finding, failed, off } from "./check.js";

const STATUSES: Readonly<Record<Exclude<HookState, "absent">, Finding["status"]>> = {
  working: "ok",
  unconfirmed: "warning",
  edited: "warning",
  stale: "warning",
  incomplete: "warning",
  foreign: "warning",
  broken: "failed",
  disabled: "failed",
  silent: "failed",
  bypassed: "warning",
};

export function examineHook(setting: HookSetting): Finding {
  const { state, detail, remedy } = hookHealth(setting);
  if (state !== "absent") return { status: STATUSES[state], detail, remedy: remedy || null };
  return setting.store && isHookNeeded(setting.store, setting.agent.name)
    ? failed("It is not installed, so your guards and field trials do nothing in this client.", remedy)
    : off("It is not installed. Guards and field trials need it.", remedy);
}

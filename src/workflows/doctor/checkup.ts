import { HOOKED_CLIENTS, LOCAL_CLIENTS } from "../../clients/registry.js";
import type { Home } from "../../core/model/machine.js";
import type { Store } from "../../platform/store/store.js";
import { withScratchFolder } from "../../platform/system/scratch.js";
import { type Checkup, check, type DoctorCheck, type Finding, findingFrom, warning } from "./check.js";
import { examineConfig, examineLedger, examineStore, openCopy } from "./home.js";
import { examineHook } from "./hooks.js";
import { examineClient, examineSandbox, examineSchedule, examineWriter, isInUse, noClient } from "./tools.js";

export function checkUp(place: Home, now: number): Promise<Checkup> {
  return withScratchFolder(async (scratch) => {
    const opened = await Promise.resolve()
      .then(() => openCopy(place.home, scratch))
      .catch(findingFrom);
    try {
      const checks = await checkAll(place, opened, now);
      return { ok: checks.every(({ status }) => status !== "failed"), checks };
    } finally {
      if (!("status" in opened)) opened.close();
    }
  });
}

/** `opened` is a copy of the store, or why there is none. */
async function checkAll(place: Home, opened: Store | Finding, now: number): Promise<DoctorCheck[]> {
  const { home, machine } = place;
  const store = "status" in opened ? null : opened;
  const config = await check("config", () => examineConfig(home));
  const withConfig = <Result>(examine: () => Result): (() => Result | Finding) =>
    config[0]?.status !== "failed" ? examine : () => warning("It was not checked.", "Mend config.json first.");
  const clients = LOCAL_CLIENTS.filter((agent) => isInUse(agent, machine));
  const hooked = HOOKED_CLIENTS.filter((agent) => clients.includes(agent));
  const checks = await Promise.all([
    ...clients.map((agent) => check("clients", () => examineClient(agent, machine), agent.name)),
    clients.length === 0 ? check("clients", () => noClient(LOCAL_CLIENTS)) : [],
    check("sandbox", () => examineSandbox(place)),
    ...hooked.map((agent) => check("hook", () => examineHook({ ...place, agent, store }), agent.name)),
    check(
      "writer",
      withConfig(() => examineWriter(place)),
    ),
    config,
    check("store", () => ("status" in opened ? opened : examineStore(opened))),
    check("ledger", () => (store ? examineLedger(store) : warning("It was not checked.", "Mend the store first."))),
    check(
      "schedule",
      withConfig(() => examineSchedule(place, now)),
    ),
  ]);
  return checks.flat();
}

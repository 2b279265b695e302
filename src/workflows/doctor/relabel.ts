import { CLIENTS } from "../../clients/registry.js";
import { type Call, isFailed } from "../../core/model/call.js";
import { observeFailedCall } from "../../diagnose/detectors/failure.js";
import { labelCall } from "../../diagnose/label/call.js";
import { labelVersionWith } from "../../diagnose/label/version.js";
import { readConfig } from "../../platform/config/config.js";
import type { Store } from "../../platform/store/store.js";
import { encodeRows } from "../../platform/store/tables/rows.js";

/** Labels again, from the output that was stored, each failed call whose label was lost with a damaged page. */
export function relabelSalvagedCalls(store: Store): void {
  const { rules } = readConfig(store.home);
  const relabel = (call: Call): Call => {
    const result = { output: call.output ?? "", exitCode: call.exitCode, flagged: true, excuse: null };
    return { ...call, ...labelCall(call, result, CLIENTS.find(({ name }) => name === call.agent)?.errors, rules) };
  };
  const calls = store.calls.failedWithoutLabel().map(relabel);
  const rows = encodeRows({
    episodes: [],
    replies: [],
    calls,
    observations: calls.filter(isFailed).flatMap(observeFailedCall),
  });
  store.transaction(() => store.intake.save(rows, labelVersionWith(rules)));
}

import { AGENTS } from "../agents/registry.js";
import { readConfig } from "../config/config.js";
import { labelCall } from "../label/call.js";
import { labelVersionWith } from "../label/version.js";
import type { Call } from "../model/call.js";
import { encodeRows } from "../store/rows.js";
import type { Store } from "../store/store.js";

/** Labels again, from the output that was stored, each failed call whose label was lost with a damaged page. */
export function relabelSalvagedCalls(store: Store): void {
  const { rules } = readConfig(store.home);
  const relabel = (call: Call): Call => {
    const result = { output: call.output ?? "", exitCode: call.exitCode, flagged: true, excuse: null };
    return { ...call, ...labelCall(call, result, AGENTS.find(({ name }) => name === call.agent)?.errors, rules) };
  };
  const calls = store.calls.failedWithoutLabel().map(relabel);
  const rows = encodeRows({ episodes: [], replies: [], calls, aftermaths: new Map() });
  store.transaction(() => store.intake.save(rows, labelVersionWith(rules)));
}

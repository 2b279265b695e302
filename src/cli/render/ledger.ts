import { count } from "../../core/model/text.js";
import type { LedgerProblemKind, LedgerVerification, Resealing } from "../../fix/attest/verify.js";
import { COMMAND, facts, green, hanging, oneLine, red } from "../terminal.js";

const REMEDIES: Readonly<Record<LedgerProblemKind, string>> = {
  entries: "Restore it from a backup. Your fixes are unaffected, and can still be undone.",
  store: "Restore the store or the guard from a backup. A fix that was changed can still be undone.",
  seal: `Restore the key and the seal from a backup. If you lost the key or restored an older ledger yourself, \`${COMMAND} ledger reseal\` goes on from here, and records that. If you did neither, someone has tampered with it.`,
  exposed_key: `Give the key mode 600. If someone may have read it, delete it and run \`${COMMAND} ledger reseal\`.`,
  expected: "Unless you have changed the key or restored a backup since, this is not the ledger that you noted.",
};

export function renderVerification(verification: LedgerVerification): string[] {
  const { ok, path, entries, head, resealed, problems } = verification;
  if (ok) {
    return [
      `${green("The ledger verifies:")} ${count(entries, "entry", "entries")}.`,
      ...facts([
        ["head", head],
        ["resealed", resealed.length > 0 ? oneLine(resealed.join(", ")) : null],
      ]),
    ];
  }
  const kinds = new Set(problems.map(({ kind }) => kind));
  // Damaged entries break the seal too, and resealing is no cure for them.
  if (kinds.has("entries")) kinds.delete("seal");
  return [
    red("The ledger does not verify."),
    ...problems.map(({ line, message }) => `  ${oneLine(path)}:${line}: ${oneLine(message)}`),
    ...[...kinds].map((kind) => hanging("", REMEDIES[kind])),
  ];
}

export function renderResealing({ accepted, verification }: Resealing): string[] {
  return [
    accepted.length > 0 ? "Resealed. You have accepted that:" : "The key and the seal are sound: nothing was changed.",
    ...accepted.map(({ message }) => hanging("  ", oneLine(message))),
    ...renderVerification(verification),
  ];
}

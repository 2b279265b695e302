import { sign } from "node:crypto";
import type { LedgerEntry } from "../../core/model/decision.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { Store } from "../../platform/store/store.js";
import { keyPath, readKey, type SigningKey, signingKey, toPem } from "./key.js";
import { asRecorded, readLedgerLines } from "./ledger-file.js";
import { verifyLedger } from "./verify.js";

const STATEMENT_TYPE = "https://in-toto.io/Statement/v1";
const PAYLOAD_TYPE = "application/vnd.in-toto+json";
const PREDICATE_TYPE = "urn:agent-flywheel:decision:v1";

/** A DSSE envelope. Its payload is an in-toto Statement, whose predicate is one ledger entry. */
export interface DsseEnvelope {
  readonly payloadType: string;
  /** In base64, as is `sig`. */
  readonly payload: string;
  readonly signatures: readonly { readonly keyid: string; readonly sig: string }[];
}

export interface LedgerKey {
  /** The Ed25519 public key in hex, as entries and envelopes name it. */
  readonly id: string;
  readonly pem: string;
}

/** Signs each entry again with the present key, and so verifies the ledger first. */
export function exportLedger(store: Store): DsseEnvelope[] {
  return store.transaction(() => {
    const [problem] = verifyLedger(store).problems;
    if (problem) {
      const message = `A ledger that does not verify is not exported: ${problem.message}.`;
      throw new FlywheelError("conflict", message, "Run `flywheel ledger verify` to see what to do.");
    }
    const key = signingKey(store);
    return readLedgerLines(store).flatMap(({ entry }) =>
      entry ? envelopeOf(statementOf(asRecorded(entry)), key) : [],
    );
  });
}

/** The public key. It makes the home's first key if need be, but never one in place of a key that was lost. */
export function ledgerKey(store: Store): LedgerKey {
  if (readLedgerLines(store).some(({ entry }) => entry !== null) && readKey(store) === null) {
    const remedy = "Restore it from a backup, or go on with a new key by `flywheel ledger reseal`.";
    throw new FlywheelError("not_found", `The ledger's key, ${keyPath(store)}, is missing or damaged.`, remedy);
  }
  const { publicKey } = signingKey(store);
  return { id: publicKey, pem: toPem(publicKey) };
}

/** An entry as an in-toto Statement. The written file is a subject without its path: look it up by its `sha256sum`. */
function statementOf(entry: LedgerEntry): object {
  const hashes = { file: entry.file?.after, [entry.subject]: entry.fix, entry: entry.hash };
  const subject = Object.entries(hashes).flatMap(([name, hash]) =>
    hash ? { name, digest: { sha256: hash.slice("sha256:".length) } } : [],
  );
  return { _type: STATEMENT_TYPE, subject, predicateType: PREDICATE_TYPE, predicate: entry };
}

function envelopeOf(statement: object, { secret, publicKey }: SigningKey): DsseEnvelope {
  const body = Buffer.from(JSON.stringify(statement));
  const preAuthentication = Buffer.from(`DSSEv1 ${PAYLOAD_TYPE.length} ${PAYLOAD_TYPE} ${body.length} `);
  const sig = sign(null, Buffer.concat([preAuthentication, body]), secret).toString("base64");
  return { payloadType: PAYLOAD_TYPE, payload: body.toString("base64"), signatures: [{ keyid: publicKey, sig }] };
}

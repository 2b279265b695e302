import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject, sign, verify } from "node:crypto";
import { existsSync, readFileSync, renameSync } from "node:fs";
import writeFileAtomic from "write-file-atomic";
import { memoised } from "../../core/model/collections.js";
import { FlywheelError, isMissingFile, messageOf } from "../../core/model/errors.js";
import { asNumber, asString, parseObject } from "../../core/model/json.js";
import { homePath } from "../../platform/home/layout.js";
import type { Store } from "../../platform/store/store.js";
import type { IndexedEntry } from "../../platform/store/tables/ledger-index.js";
import { readSmallText } from "../../platform/system/files.js";

const publicKeyObject = memoised(8, (publicKey: string): KeyObject => {
  const x = Buffer.from(publicKey, "hex").toString("base64url");
  return createPublicKey({ key: { kty: "OKP", crv: "Ed25519", x }, format: "jwk" });
});

export interface SigningKey {
  readonly secret: KeyObject;
  /** Its 32 bytes, in hex. */
  readonly publicKey: string;
}

/** Part of what is signed, so that a signature made for one purpose is no good for another. */
type Purpose = "entry" | "seal";

export function keyPath({ folder }: Pick<Store, "folder">): string {
  return homePath(folder, "ledgerKey");
}

/** Null if the file is missing, or holds no Ed25519 private key. */
export function readKey(store: Store): SigningKey | null {
  const path = keyPath(store);
  try {
    const secret = parseKey(readFileSync(path, "utf8"), createPrivateKey);
    return secret && toSigningKey(secret);
  } catch (error) {
    if (isMissingFile(error)) return null;
    const message = `Cannot read the ledger's key, ${path}: ${messageOf(error)}.`;
    throw new FlywheelError("store_unusable", message, "Make it a file of your own, with mode 600.", { cause: error });
  }
}

export function signText({ secret }: SigningKey, purpose: Purpose, text: string): string {
  return sign(null, messageFor(purpose, text), secret).toString("hex");
}

export function isSignedBy(publicKey: unknown, purpose: Purpose, text: string, signature: unknown): boolean {
  if (!isHex(publicKey, 32) || !isHex(signature, 64)) return false;
  return verify(null, messageFor(purpose, text), publicKeyObject(publicKey), Buffer.from(signature, "hex"));
}

export function toPem(publicKey: string): string {
  return publicKeyObject(publicKey).export({ type: "spki", format: "pem" }).toString();
}

export function fromPem(pem: string): string {
  const key = parseKey(pem, createPublicKey);
  if (key) return toHex(key);
  throw new FlywheelError(
    "bad_input",
    "That is not an Ed25519 public key.",
    "Give what `flywheel ledger key` printed.",
  );
}

function parseKey(pem: string, parse: (pem: string) => KeyObject): KeyObject | null {
  try {
    const key = parse(pem);
    return key.asymmetricKeyType === "ed25519" ? key : null;
  } catch {
    // OpenSSL has a code for each way in which text can fail to be a key, and they all mean that here.
    return null;
  }
}

function toSigningKey(secret: KeyObject): SigningKey {
  return { secret, publicKey: toHex(createPublicKey(secret)) };
}

/** In DER (RFC 8410), the key's 32 bytes come last. */
function toHex(publicKey: KeyObject): string {
  return publicKey.export({ type: "spki", format: "der" }).subarray(-32).toString("hex");
}

function messageFor(purpose: Purpose, text: string): Buffer {
  return Buffer.from(`flywheel ledger ${purpose} ${text}`);
}

function isHex(value: unknown, bytes: number): value is string {
  return typeof value === "string" && value.length === bytes * 2 && /^[0-9a-f]+$/.test(value);
}

/**
 * The signed hash of the ledger's last entry. A chain that is cut short is still a valid chain, and the store's list of
 * hashes can be cut to match, but this cannot without the key. Call what writes it in a transaction.
 */
export interface Seal extends IndexedEntry {
  readonly key: string;
}

const EMPTY_LEDGER: IndexedEntry = { seq: 0, hash: "" };

export function sealPath({ folder }: Pick<Store, "folder">): string {
  return homePath(folder, "ledgerSeal");
}

/** Null if it is missing, or its signature does not hold. */
export function readSeal(store: Store): Seal | null {
  const seal = parseObject(readSmallText(sealPath(store)) ?? "") ?? {};
  const [seq, hash, key] = [asNumber(seal.seq), asString(seal.hash), asString(seal.key)];
  if (seq === null || hash === null || key === null) return null;
  return isSignedBy(key, "seal", `${seq} ${hash}`, seal.signature) ? { seq, hash, key } : null;
}

export function writeSeal(store: Store, key: SigningKey): void {
  const { seq, hash } = store.ledger.last() ?? EMPTY_LEDGER;
  const seal = { seq, hash, key: key.publicKey, signature: signText(key, "seal", `${seq} ${hash}`) };
  writeFileAtomic.sync(sealPath(store), `${JSON.stringify(seal)}\n`, { mode: 0o600 });
}

/** Seals the newest entry. A seal that does not match the store stays, or the next decision would hide the tampering. */
export function advanceSeal(store: Store): void {
  const [key, seal] = [readKey(store), readSeal(store)];
  if (key && seal?.key === key.publicKey && fitsStore(store, seal)) writeSeal(store, key);
}

/**
 * The home's key, made under the store's lock if there is none. So a lost key never stands in the way of an undo:
 * the change of key shows in the ledger, which does not verify until a person reseals it.
 */
export function signingKey(store: Store): SigningKey {
  return store.transaction(() => {
    const known = readKey(store);
    if (known) return known;
    const [key, seal] = [toSigningKey(generateKeyPairSync("ed25519").privateKey), readSeal(store)];
    // The seal goes first, so that a key without a seal is never the work of a crash.
    if (seal === null || fitsStore(store, seal)) writeSeal(store, key);
    const path = keyPath(store);
    // A damaged key is kept, since its owner may still recover it.
    if (existsSync(path)) renameSync(path, `${path}.damaged-${Date.now()}`);
    writeFileAtomic.sync(path, key.secret.export({ type: "pkcs8", format: "pem" }), { mode: 0o600 });
    return key;
  });
}

function fitsStore(store: Store, seal: Seal): boolean {
  return seal.seq === EMPTY_LEDGER.seq || store.ledger.holds(seal);
}

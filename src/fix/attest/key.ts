import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject, sign, verify } from "node:crypto";
import { existsSync, readFileSync, renameSync } from "node:fs";
import writeFileAtomic from "write-file-atomic";
import { memoised } from "../../core/model/collections.js";
import { FlywheelError, isMissingFile, messageOf } from "../../core/model/errors.js";
import { homePath } from "../../platform/home/layout.js";
import type { Store } from "../../platform/store/store.js";

/** What an Ed25519 public key's 32 bytes follow in DER (RFC 8410). */
const SPKI_PREFIX = "302a300506032b6570032100";

const keyObjectOf = memoised(8, (publicKey: string): KeyObject => {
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
    return secret && signingKeyOf(secret);
  } catch (error) {
    if (isMissingFile(error)) return null;
    const message = `Cannot read the ledger's key, ${path}: ${messageOf(error)}.`;
    throw new FlywheelError("store_unusable", message, "Make it a file of your own, with mode 600.", { cause: error });
  }
}

export function generateKey(): SigningKey {
  return signingKeyOf(generateKeyPairSync("ed25519").privateKey);
}

/** A damaged key is set aside, since its owner may yet mend it. */
export function saveKey(store: Store, { secret }: SigningKey): void {
  const path = keyPath(store);
  if (existsSync(path)) renameSync(path, `${path}.damaged-${Date.now()}`);
  writeFileAtomic.sync(path, secret.export({ type: "pkcs8", format: "pem" }), { mode: 0o600 });
}

export function signatureOf({ secret }: SigningKey, purpose: Purpose, text: string): string {
  return sign(null, messageFor(purpose, text), secret).toString("hex");
}

export function isSignedBy(publicKey: unknown, purpose: Purpose, text: string, signature: unknown): boolean {
  if (!isHex(publicKey, 32) || !isHex(signature, 64)) return false;
  return verify(null, messageFor(purpose, text), keyObjectOf(publicKey), Buffer.from(signature, "hex"));
}

export function toPem(publicKey: string): string {
  return keyObjectOf(publicKey).export({ type: "spki", format: "pem" }).toString();
}

export function fromPem(pem: string): string {
  const key = parseKey(pem, createPublicKey);
  if (key) return hexOf(key);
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

function signingKeyOf(secret: KeyObject): SigningKey {
  return { secret, publicKey: hexOf(createPublicKey(secret)) };
}

function hexOf(publicKey: KeyObject): string {
  return publicKey.export({ type: "spki", format: "der" }).toString("hex").slice(SPKI_PREFIX.length);
}

function messageFor(purpose: Purpose, text: string): Buffer {
  return Buffer.from(`flywheel ledger ${purpose} ${text}`);
}

function isHex(value: unknown, bytes: number): value is string {
  return typeof value === "string" && value.length === bytes * 2 && /^[0-9a-f]+$/.test(value);
}

import {
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  hash,
  type KeyObject,
  sign,
  verify,
} from "node:crypto";
import { readFileSync } from "node:fs";
import { badUsage, messageOf } from "../../base/errors.ts";
import { JsonError, parseJson } from "../../base/json/parse.ts";
import { isJsonObject, type Json } from "../../base/json/value.ts";
import { canonicalJson } from "../../base/json/write.ts";
import type { Checkpoint } from "../../ledger/audit.ts";

/** The signature is in base64, and covers the RFC 8785 form of all the other members. */
export type SignedCheckpoint = Checkpoint & { signedBy?: string; signature?: string };

export function newKeyPair(): { privateKey: string; publicKey: string } {
  return generateKeyPairSync("ed25519", {
    privateKeyEncoding: { type: "pkcs8", format: "pem" },
    publicKeyEncoding: { type: "spki", format: "pem" },
  });
}

/** The SHA-256 of the public key's DER form. */
export function fingerprintOf(key: KeyObject | string): string {
  const open = typeof key !== "string" && key.type === "public" ? key : createPublicKey(key);
  return hash("sha256", open.export({ type: "spki", format: "der" }));
}

function readText(path: string, what: string): string {
  // A key that was given in place of its file's name must not be printed back.
  if (path.includes("-----")) throw badUsage(`Give the name of the file that holds the ${what}.`);
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    throw badUsage(`Cannot read the ${what} ${path}: ${messageOf(error)}.`);
  }
}

export function readKey(path: string, type: "private" | "public"): KeyObject {
  const pem = readText(path, `${type} key`);
  const refuse = (problem: string) => badUsage(`${path} ${problem}.`);
  if (pem.includes("ENCRYPTED")) throw refuse("has a passphrase. Pass it through `openssl pkey`, which takes that off");
  if (type === "private" && pem.includes("PUBLIC KEY")) throw refuse("is a public key. Signing needs the private one");
  if (pem.includes("\0")) throw refuse("is not UTF-8 text. Save the key in PEM form, as UTF-8");
  let key: KeyObject;
  try {
    key = type === "private" ? createPrivateKey(pem) : createPublicKey(pem);
  } catch {
    throw refuse("is not a key in PEM form. `gatelatch keygen` makes one; an SSH key will not do");
  }
  if (key.asymmetricKeyType !== "ed25519") throw refuse("is not an Ed25519 key. `gatelatch keygen` makes one");
  return key;
}

export function signed(checkpoint: Checkpoint, key: KeyObject): SignedCheckpoint {
  const content = { ...checkpoint, signedBy: fingerprintOf(key) };
  return { ...content, signature: sign(null, Buffer.from(canonicalJson(content)), key).toString("base64") };
}

/** Why this key does not vouch for a checkpoint, if it does not. */
export function signatureFault({ signature, ...content }: SignedCheckpoint, key: KeyObject): string | undefined {
  if (typeof signature !== "string") return "The checkpoint has no signature: it was never signed, or was stripped.";
  if (verify(null, Buffer.from(canonicalJson(content)), key, Buffer.from(signature, "base64"))) return undefined;
  return content.signedBy === undefined || content.signedBy === fingerprintOf(key)
    ? "The checkpoint does not match its signature: it was edited."
    : "The checkpoint was not signed with this key.";
}

function areHeads(heads: Json | undefined): boolean {
  const isHead = (head: Json) => isJsonObject(head) && Number.isInteger(head.seq) && typeof head.hash === "string";
  return isJsonObject(heads) && Object.values(heads).every(isHead);
}

export function readCheckpoint(path: string): SignedCheckpoint {
  const refuse = (why: string) => badUsage(`Cannot read the checkpoint ${path}: ${why}.`);
  let saved: Json;
  try {
    saved = parseJson(readText(path, "checkpoint"));
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    throw refuse(error.kind === "syntax" ? "it is not JSON saved as UTF-8" : error.message);
  }
  const { gatelatchCheckpoint, ledger, at, heads = {}, anchors = {} } = isJsonObject(saved) ? saved : { at: null };
  const isWhole = typeof ledger === "string" && typeof at === "string" && areHeads(heads) && areHeads(anchors);
  if (gatelatchCheckpoint === 1 && isWhole && Object.keys(heads ?? {}).length > 0)
    return saved as unknown as SignedCheckpoint;
  throw refuse("it is not what `gatelatch checkpoint` writes");
}

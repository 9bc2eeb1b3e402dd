import { sha256 as inScript } from "@noble/hashes/sha2.js";

/** How many more characters are hashed in script. Loading `node:crypto` takes as long, and most hooks hash fewer. */
let allowance = 4096;
let native: typeof import("node:crypto").hash | undefined;

export function sha256(text: string): string {
  if (native) return native("sha256", text);
  allowance -= text.length + inScript.blockLen;
  if (allowance >= 0) return Buffer.from(inScript(Buffer.from(text))).toString("hex");
  native = process.getBuiltinModule("node:crypto").hash;
  return native("sha256", text);
}

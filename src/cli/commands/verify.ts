import { realpathSync, rmSync } from "node:fs";
import { badUsage } from "../../base/errors.ts";
import { plural, visible } from "../../base/text.ts";
import { type FileVerification, isLog, verifyBackup, verifyLog } from "../../gate/backups/exported.ts";
import { isBackup } from "../../gate/backups/file.ts";
import { firstLineOf } from "../../gate/backups/lines.ts";
import {
  fingerprintOf,
  newKeyPair,
  readCheckpoint,
  readKey,
  signatureFault,
  signed,
} from "../../gate/backups/signing.ts";
import { stateFolder, storePlace } from "../../gate/home.ts";
import type { Checkpoint, Verification } from "../../gate/operator.ts";
import { rememberTokenFile } from "../../gate/token-files.ts";
import { showPlace } from "../../ledger/places.ts";
import { lacksLedger, noLedger, operate } from "../operate.ts";
import { deliver, jsonLine, print, writeNewFile } from "../output.ts";
import { countsOf, faultLines } from "../verification-lines.ts";

const NOTHING_READ = { ok: true, records: 0, chains: 0, pruned: 0, faults: [] };
const failure = (message: string): Verification => ({ ...NOTHING_READ, ok: false, faults: [{ message }] });

async function verifyLedger(checkpoint: Checkpoint | undefined): Promise<Verification> {
  if (await lacksLedger()) {
    if (!checkpoint) return failure(noLedger());
    const advice = "To check the checkpoint alone, give it with no --checkpoint before it.";
    return failure(`There is no ledger at ${showPlace(storePlace())}: it was removed, or is elsewhere. ${advice}`);
  }
  return operate((operator) => operator.verify(checkpoint));
}

/** What checks the file, or undefined if it can only be a checkpoint. */
async function verifierOf(file: string | undefined) {
  if (file === undefined) return verifyLedger;
  const line = await firstLineOf(file);
  const check = isBackup(line) ? verifyBackup : isLog(line) ? verifyLog : undefined;
  return check && ((checkpoint?: Checkpoint): Promise<FileVerification> => check(file, checkpoint));
}

interface VerifyOptions {
  checkpoint?: string;
  key?: string;
  json?: boolean;
}

export async function verify(file: string | undefined, options: VerifyOptions): Promise<void> {
  const key = options.key === undefined ? undefined : readKey(options.key, "public");
  const verifier = await verifierOf(file);
  if (!verifier && (options.checkpoint !== undefined || !key)) {
    throw badUsage(`${file} is not a backup, or what \`log --json\` prints. A checkpoint by itself needs just --key.`);
  }
  const path = verifier ? options.checkpoint : file;
  if (key && path === undefined) throw badUsage("--key checks a checkpoint's signature. Name one with --checkpoint.");
  const saved = path === undefined ? undefined : readCheckpoint(path);
  const fault = key && saved && signatureFault(saved, key);
  const result: FileVerification = fault ? failure(fault) : ((await verifier?.(saved)) ?? NOTHING_READ);
  const signedBy = key && !fault ? fingerprintOf(key) : undefined;
  const { ok, later = 0 } = result;
  if (!ok) process.exitCode = 1;
  if (options.json) return print(jsonLine({ ...result, signedBy }));
  if (signedBy)
    print(visible(`The checkpoint of ledger ${saved?.ledger} at ${saved?.at} is signed by key ${signedBy}.`));
  print(...faultLines(result));
  if (verifier && !fault && (ok || result.chains > 0)) print(`${ok ? "Intact" : "NOT intact"}: ${countsOf(result)}.`);
  if (ok && !saved) print("Only --checkpoint can show a cut tail or a chain rewritten whole.");
  if (ok && later > 0) print(`The checkpoint cannot vouch for the ${plural(later, "record")} beyond its heads.`);
  if (ok && !key && saved?.signature) print("The checkpoint's signature was not checked. Give --key for that.");
}

export async function checkpoint({ out, sign }: { out?: string; sign?: string }): Promise<void> {
  const key = sign === undefined ? undefined : readKey(sign, "private");
  const taken = await operate((operator) => operator.checkpoint());
  deliver(jsonLine(key ? signed(taken, key) : taken), out);
}

export async function keygen({ out, json }: { out: string; json?: boolean }): Promise<void> {
  const { privateKey, publicKey } = newKeyPair();
  const open = `${out.replace(/\.(?:key|pem)$/, "")}.pub`;
  writeNewFile(out, privateKey);
  try {
    rememberTokenFile(stateFolder(), realpathSync(out));
    writeNewFile(open, publicKey, 0o644);
  } catch (error) {
    rmSync(out);
    throw error;
  }
  const fingerprint = fingerprintOf(publicKey);
  if (json) return print(jsonLine({ privateKey: out, publicKey: open, fingerprint }));
  print(
    visible(`Wrote the private key to ${out}. Keep it from agents and from whoever can write the ledger.`),
    visible(`Give ${open} to whoever checks. Its fingerprint is ${fingerprint}.`),
  );
}

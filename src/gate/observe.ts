import type { Call } from "../base/call.ts";
import { messageOf } from "../base/errors.ts";
import { parseJson } from "../base/json/parse.ts";
import type { Json } from "../base/json/value.ts";
import { canonicalJson, writeJson } from "../base/json/write.ts";
import { maskText } from "../engine/secrets/mask.ts";
import { sha256 } from "../ledger/chain.ts";
import { maskAndAbridge } from "./abridge.ts";
import type { Admission, AdmitOptions, ObservedOptions, RunGate } from "./run-gate.ts";

const PATIENCE = 10_000;
/** In characters of JSON. */
const MAX_CONTEXT = 262_144;
const KEPT_OF_LARGE_CONTEXT = 65_536;

type Admit = (call: Call, options: ObservedOptions) => Promise<Admission>;
type Reading = { context: Json; text: string; problem?: undefined } | { context?: undefined; problem: string };

/**
 * Admits a call in the context that `options.observe` reads, and only while that stays the same.
 * `admit` is the gate's own admission, which pays no heed to `observe`.
 */
export async function admitObserved(
  gate: Pick<RunGate, "report">,
  admit: Admit,
  call: Call,
  options: AdmitOptions,
): Promise<Admission> {
  const { observe } = options;
  if (!observe) return admit(call, options);
  const judge = ({ context }: Reading, added: ObservedOptions) => admit({ ...call, context }, { ...options, ...added });
  const first = await read(observe);
  if (first.problem !== undefined) return judge(first, { observation: { problem: first.problem } });

  let latest: Reading = first;
  const holds = () => latest.problem === undefined && latest.text === first.text;
  const stillHolds = async () => {
    latest = await read(observe);
    return holds();
  };
  // Looking before a held call resumes means that a change during the wait spends no approval and no budget.
  const admission = await judge(first, { observation: {}, mayResume: stillHolds });
  if (admission.decision.verdict === "allow" && !(await stillHolds())) gate.report(admission, "not_sent");
  if (holds()) return admission;
  const { problem } = latest as Reading;
  return judge(latest, { observation: problem === undefined ? { changed: true } : { problem }, wait: 0 });
}

async function read(observe: () => Promise<Json>): Promise<Reading> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error(`There was no answer in ${PATIENCE / 1000} seconds.`)), PATIENCE);
  });
  try {
    const seen = await Promise.race([observe(), late]);
    const text = canonicalJson(seen);
    // A copy, since an observer may give the same object again with other contents.
    return { text, context: text.length <= MAX_CONTEXT ? parseJson(writeJson(seen ?? null)) : cut(text) };
  } catch (error) {
    return { problem: maskAndAbridge(messageOf(error)) };
  } finally {
    clearTimeout(timer);
  }
}

/** The digest is of the whole, so an approval still covers what was left out. */
function cut(text: string): string {
  const start = maskText(text.slice(0, MAX_CONTEXT)).slice(0, KEPT_OF_LARGE_CONTEXT).toWellFormed();
  return `${start}[gatelatch:cut from ${text.length} characters, sha256 ${sha256(text)}]`;
}

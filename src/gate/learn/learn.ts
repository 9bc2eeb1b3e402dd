import { basename, dirname } from "node:path";
import type { Call } from "../../base/call.ts";
import type { Code, Violation } from "../../base/decision.ts";
import { canonicalJson, sameJson } from "../../base/json/write.ts";
import { plural } from "../../base/text.ts";
import { compilePolicy } from "../../policy/compile.ts";
import type { Setting } from "../../policy/edit/flow.ts";
import type { Policy } from "../../policy/policy.ts";
import { isPresetRule, PRESETS } from "../../policy/presets/index.ts";
import { readPolicy } from "../../policy/read.ts";
import type { World } from "../history/examine.ts";
import { isOfFlow, isUnlisted } from "../history/objections.ts";
import { CUT, callOf, type History, type PastDecision } from "../history/past-call.ts";
import { PolicyFiles } from "../policy-files.ts";
import { type Ground, keptText, policyText, probeText } from "./draft.ts";
import { toolKey } from "./entries.ts";
import { keptOf, withSlashes } from "./kept.ts";
import { Lessons } from "./lessons.ts";
import { examineKept } from "./readable.ts";
import { Answers, objected, type Standing } from "./standing.ts";

export interface LearnOptions {
  world: World;
  /** The valid policy file that was in force. All but its lists of what is allowed is kept. */
  earlier?: string | undefined;
  /** Where the policy will be saved, if that is known. */
  path?: string | undefined;
  /** Where tools start relative paths, for calls that do not say. */
  base: string;
  isBaseGuessed: boolean;
}

export interface Learned {
  text: string;
  /** How many decisions there were of each standing. Only `free` and `approved` ones were learned from. */
  counts: Record<Standing, number>;
  /** Of the calls learned from, how many have a value whose end the record lacks. */
  cut: number;
  /** The free calls that the policy does not allow after all, by their first violation's code. */
  stopped: Partial<Record<Code, number>>;
  /** Whether the policy has a `paths.base` that nobody gave. */
  guessedBase: boolean;
  droppedNotify: boolean;
}

/** A call that the new policy must not let pass by itself. */
interface Held {
  call: Call;
  objections: readonly Violation[];
  because: string;
}

const HELD_BECAUSE: Partial<Record<Standing, string>> = {
  approved: "a person had to approve a call like these",
  rejected: "a person rejected a call like these",
  "ruled-out": "a rule objected to a call like these",
};

/** Writes the tightest policy that allows what the recorded calls did. It reads the records three times. */
export function learn(history: History, options: LearnOptions): Promise<Learned> {
  return new Learner(history, options).learn();
}

class Learner {
  private readonly history: History;
  private readonly options: LearnOptions;
  private readonly answers = new Answers();
  private readonly lessons: Lessons;
  private readonly held = new Map<string, Held>();
  private readonly counts = {
    free: 0,
    approved: 0,
    rejected: 0,
    "ruled-out": 0,
    "built-in": 0,
    "not-run": 0,
    repeat: 0,
  };
  /** The places, among the decisions, of calls that were free by their records and that a check refuses now. */
  private readonly refusedNow = new Set<number>();
  /** Records that arrive after the first reading are left out of the others. */
  private total = 0;
  private cut = 0;

  constructor(history: History, options: LearnOptions) {
    this.history = history;
    this.options = options;
    this.lessons = new Lessons(withSlashes(options.base));
  }

  async learn(): Promise<Learned> {
    const ground = await this.survey();
    const probe = await this.compile(probeText(ground, this.lessons, true));
    await this.eachDecision((decision, place) => this.study(decision, place, probe, ground.known));
    await this.holdBack(ground);
    const text = policyText(ground, this.lessons, this.heading());
    const { counts, cut, lessons, options } = this;
    return {
      text,
      counts,
      cut,
      stopped: await this.stoppedBy(await this.compile(text)),
      guessedBase: options.isBaseGuessed && lessons.needsBase && ground.known.paths.base === undefined,
      droppedNotify: ground.kept.notified,
    };
  }

  /** The first reading: people's answers, the tools, and the presets that governed them. */
  private async survey(): Promise<Ground> {
    const { earlier, path, base, isBaseGuessed } = this.options;
    const rules = new Set<string>();
    for await (const page of this.history()) {
      for (const record of page) {
        this.answers.note(record);
        if (record.kind !== "decision") continue;
        this.total++;
        if (record.verdict !== "allow") continue;
        this.lessons.meet(callOf(record));
        if (record.rule && isPresetRule(record.rule)) rules.add(record.rule);
      }
    }
    const folder = path && dirname(path);
    const kept = keptOf(earlier, folder);
    for (const preset of earlier ? [] : [...rules].flatMap(presetOf)) {
      if (!kept.extends.some((other) => sameJson(other, preset))) kept.extends.push(preset);
    }
    return { kept, known: await this.compile(keptText(kept)), folder, base: withSlashes(base), isBaseGuessed };
  }

  private study(decision: PastDecision, place: number, probe: Policy, known: Policy): void {
    const call = callOf(decision);
    let standing = this.answers.standingOf(decision);
    const objections = this.answers.objectionsTo(decision);
    const because = HELD_BECAUSE[standing];
    if (because && (standing !== "ruled-out" || objections.length > 0)) {
      this.held.set(canonicalJson([call, objections]), { call, objections, because });
    }
    if (standing === "free" || standing === "approved") {
      const examined = examineKept(probe, call, this.options.world);
      const against = examined.findings.filter((each) => !isUnlisted(each));
      // What a person was asked about, a kept rule may well ask about again.
      if (against.some(({ action }) => standing === "free" || action === "deny")) {
        standing = objected(against);
        this.refusedNow.add(place);
      } else if (call.builtIn || toolKey(call) !== undefined) {
        this.lessons.add(call, examined, standing === "approved" ? objections : undefined);
        this.noteAsking(decision, known);
        if (canonicalJson(call.args).includes(CUT)) this.cut++;
      }
    }
    this.counts[standing]++;
  }

  private noteAsking(decision: PastDecision, known: Policy): void {
    const use = this.lessons.useOf(callOf(decision));
    if (!use) return;
    const { action, pattern } = known.toolRule(use.server, use.tool);
    const isByName = pattern !== undefined && !/^(?:\*\/)?\*$/.test(pattern) && !isPresetRule(action.rule);
    if (action.value === "ask" && isByName) use.asksBecause ??= "the earlier policy asks about it";
    use.wouldHaveAsked ||= decision.violations.some(({ code, field }) => code === "needs_human" && field === "tool");
  }

  /** Generalising may have let a held call in. An exception is tried first, and then its tool asks. */
  private async holdBack(ground: Ground): Promise<void> {
    const { lessons, options } = this;
    const passing = async (calls: Held[]) => {
      const policy = await this.compile(policyText(ground, lessons, []));
      return calls.filter(({ call, objections }) => {
        const { findings, labels } = examineKept(policy, call, options.world);
        // The same flow would ask again.
        const isWatched = objections.some(isOfFlow) && labels?.some(({ label }) => label === "outbound");
        // The record lacks the secret, and the call itself would be stopped for it again.
        return findings.length === 0 && !isWatched && objections.every(({ code }) => code !== "inline_secret");
      });
    };
    const ask = ({ call, because }: Held) => {
      const use = lessons.useOf(call);
      if (use) use.asksBecause ??= because;
    };
    const held = [...this.held.values()];
    if (held.length === 0) return;
    const isAtTool = (objection: Violation) => objection.field === "tool" && !isOfFlow(objection);
    for (const each of held) if (each.objections.some(isAtTool)) ask(each);
    const slipping = await passing(held);
    const probe = await this.compile(probeText(ground, lessons, false));
    for (const { call, objections } of slipping)
      lessons.except(call, examineKept(probe, call, options.world), objections);
    for (const each of await passing(slipping)) ask(each);
  }

  private async stoppedBy(policy: Policy): Promise<Learned["stopped"]> {
    const stopped: Learned["stopped"] = {};
    await this.eachDecision((decision, place) => {
      if (this.refusedNow.has(place) || this.answers.standingOf(decision) !== "free") return;
      const code = examineKept(policy, callOf(decision), this.options.world).findings[0]?.code;
      if (code) stopped[code] = (stopped[code] ?? 0) + 1;
    });
    return stopped;
  }

  private heading(): string[] {
    const { counts, cut } = this;
    return [
      `Written by \`gatelatch learn\` from ${plural(counts.free + counts.approved, "call")}. Read it before you use it:`,
      "it allows what the agent did, whether or not that was wise.",
      ...(cut > 0 ? [`Only the start of a long value was recorded for ${cut} of them, so more may be needed.`] : []),
    ];
  }

  private async eachDecision(visit: (decision: PastDecision, place: number) => void): Promise<void> {
    let place = 0;
    for await (const page of this.history()) {
      for (const record of page) if (record.kind === "decision" && place < this.total) visit(record, place++);
    }
  }

  private async compile(text: string): Promise<Policy> {
    const { path, base } = this.options;
    const folder = path === undefined ? base : dirname(path);
    const source = { text, folder, name: basename(path ?? "learned policy"), ...(path && { path }) };
    return compilePolicy(await readPolicy(source, new PolicyFiles(folder).follow));
  }
}

/** The entry of `extends` behind a rule such as `filesystem preset for files:4`. */
function presetOf(rule: string): Setting[] {
  const [, preset = "", server] = /^([\w-]+) preset(?: for (.+))?:\d+$/.exec(rule) ?? [];
  if (!PRESETS.has(preset)) return [];
  if (server === undefined) return [preset];
  return toolKey({ server, tool: preset }) === undefined ? [] : [{ preset, server }];
}

import { realpathSync } from "node:fs";
import { dirname } from "node:path";
import type { Addition } from "../../base/always.ts";
import type { Call } from "../../base/call.ts";
import { GatelatchError, messageOf } from "../../base/errors.ts";
import { writeJson } from "../../base/json/write.ts";
import type { PendingRequest } from "../../ledger/overview.ts";
import { askKey } from "../../ledger/requests.ts";
import type { PolicyOrigin, Request } from "../../ledger/tables.ts";
import { compilePolicy } from "../../policy/compile.ts";
import type { PolicySource } from "../../policy/data.ts";
import { applyEdit, settingAt } from "../../policy/edit/edit.ts";
import { isSettings } from "../../policy/edit/flow.ts";
import { parseHost } from "../../policy/hosts.ts";
import type { Policy } from "../../policy/policy.ts";
import { readPolicy } from "../../policy/read.ts";
import { sourceOf } from "../given-policy.ts";
import { type Examined, examine, thisDisk, type World } from "../history/examine.ts";
import { isOfFlow } from "../history/objections.ts";
import { isProtocolRead, MASKED } from "../history/past-call.ts";
import { stateFolder } from "../home.ts";
import { isInside } from "../learn/folders.ts";
import { withSlashes } from "../learn/kept.ts";
import { PolicyFiles } from "../policy-files.ts";
import { projectAt, realFolder } from "../project.ts";
import { isReadOnly, readText } from "../text-file.ts";
import { remediesFor } from "./remedies.ts";

/** A request, and the policies that bind its run. */
export interface Waiting {
  request: Request;
  shown: PendingRequest;
  origins: PolicyOrigin[];
}

/** A change to one file, under which the call has been judged to pass. */
export interface Plan {
  /** The file itself, where the policy's path is a link. */
  file: string;
  before: string;
  after: string;
  additions: Addition[];
  /** Of every file that the policies were read from. */
  digests: unknown[];
}

/** Giving a tool its roles can bring a command to light, and that command a host. */
const MAX_ROUNDS = 4;

/** Thrown with the sentences on why no rule can do it. */
export class NoRule extends Error {
  readonly reasons: string[];

  constructor(...reasons: string[]) {
    super(reasons.join(" "));
    this.reasons = [...new Set(reasons)];
  }
}

interface Judged {
  origin: PolicyOrigin;
  policy: Policy;
  examined: Examined;
  digests: unknown[];
}

export async function planFor(waiting: Waiting): Promise<Plan> {
  const judge = judgeOf(waiting);
  const judged = await Promise.all(waiting.origins.map((origin) => judge.under(origin)));
  assertByPolicy(waiting, judged);
  const path = fileToEdit(judged);
  const file = realpathSync(path);
  const before = readable(file);
  let after = before;
  const additions: Addition[] = [];
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const edited = { path, text: after };
    const all = await Promise.all(waiting.origins.map((origin) => judge.under(origin, edited)));
    const objecting = all.find(({ examined }) => objections(examined).length > 0);
    if (!objecting) return { file, before, after, additions, digests: judged.map(({ digests }) => digests) };
    const entryAt = (key: string) => {
      const entry = settingAt(after, ["tools", key]);
      return entry === undefined ? "absent" : isSettings(entry) ? "map" : "action";
    };
    const given = { ...objecting, call: judge.call, folder: dirname(path), entryAt };
    const found = objections(objecting.examined).map((finding) => remediesFor(finding, given));
    const reasons = found.filter((each) => typeof each === "string");
    if (reasons.length > 0) throw new NoRule(...reasons);
    for (const { addition, edits } of found.flatMap((each) => (typeof each === "string" ? [] : each))) {
      if (additions.some(({ section, entry }) => section === addition.section && entry === addition.entry)) continue;
      additions.push(addition);
      for (const edit of edits) after = applyEdit(after, edit) ?? cannotEdit(file, addition);
    }
  }
  throw new NoRule(`No addition to ${file} lets this call pass: another entry, or another run's policy, still asks.`);
}

const objections = ({ findings }: Examined) => findings.filter(({ observed }) => !observed);

function judgeOf({ request, shown }: Waiting) {
  const { tool, server, args, cwd, context, hosts = [], callersDisk, paths } = shown;
  const call: Call = { tool, server, args, cwd, context, builtIn: isProtocolRead(tool, request.asks) };
  if (request.asks.some(({ code }) => code === "inline_secret") || writeJson(call).includes(MASKED)) {
    throw new NoRule("It holds a secret, which is not kept, so no rule can be proved against it.");
  }
  if (callersDisk && paths) throw new NoRule("Its paths are on the caller's disk, so no rule can be proved here.");
  // The addresses that the names had when the call was made. Nothing is looked up again.
  const answers = new Map(hosts.map(({ name, addresses }) => [parseHost(name)?.name ?? name, addresses]));
  const world: World = { readDisk: thisDisk(stateFolder()), hosts: answers };
  return {
    call,
    async under(origin: PolicyOrigin, edited?: { path: string; text: string }): Promise<Judged> {
      const { policy, digests } = await load(origin, edited);
      // A proxy's server is a server even if it has no name.
      const toolRule: Policy["toolRule"] = (name, called) => policy.toolRule(name ?? (request.upstream && ""), called);
      return { origin, policy, digests, examined: examine({ ...policy, toolRule }, call, world) };
    },
  };
}

/** The policy as its files stand, or as it would be with one of them edited. */
async function load(origin: PolicyOrigin, edited?: { path: string; text: string }) {
  const folder = "path" in origin ? dirname(origin.path) : origin.folder;
  const files = new PolicyFiles(folder);
  const swap = (source: PolicySource) => (edited && source.path === edited.path ? { ...source, ...edited } : source);
  const top = "path" in origin ? swap(files.read(origin.path)) : sourceOf(origin);
  const data = await readPolicy(top, (from, reference) => swap(files.follow(from, reference)));
  const policy = await compilePolicy(data, (origin.projects ?? [folder]).map(projectAt));
  return { policy, digests: files.digests() };
}

/** A flow, a new tool and a changed page ask because of what came before, which judging the call alone cannot show. */
function assertByPolicy({ request }: Waiting, judged: readonly Judged[]): void {
  const again = new Set(judged.flatMap(({ examined }) => objections(examined).map(askKey)));
  const reasons = request.asks.flatMap((ask) => {
    if (again.has(askKey(ask))) return [];
    if (isOfFlow(ask)) return "It asks because of what the run took in earlier, and no rule covers a flow.";
    if (ask.scope === "tool:(new)")
      return "The tool is new to its server. Read it with `gatelatch pins`, and accept it.";
    return `The policy, as it stands now, is not what asks: ${ask.message}`;
  });
  if (reasons.length > 0) throw new NoRule(...reasons);
}

/** The asking policy's own file. If set-up generated that, the user's file behind it. */
function fileToEdit(judged: readonly Judged[]): string {
  const asking = judged.find(({ examined }) => objections(examined).length > 0);
  const state = withSlashes(realFolder(stateFolder()));
  const isUsers = (path: string) => !isInside(withSlashes(realFolder(path)), state);
  const path = asking && "path" in asking.origin ? asking.policy.data.files.find(isUsers) : undefined;
  if (path === undefined) throw new NoRule("The policy that asks was given as text, so there is no file to add to.");
  return path;
}

function readable(file: string): string {
  if (isReadOnly(file)) throw new NoRule(`${file} is read-only.`);
  try {
    return readText(file) ?? "";
  } catch (error) {
    throw new GatelatchError("policy_invalid", `Cannot read the policy ${file}: ${messageOf(error)}.`);
  }
}

function cannotEdit(file: string, { section, entry }: Addition): never {
  const why = `\`${section}\` in ${file} is shared through an anchor, or written in a way that cannot be added to safely.`;
  throw new NoRule(`${why} Add \`${entry}\` yourself.`);
}

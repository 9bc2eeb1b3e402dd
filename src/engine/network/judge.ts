import type { Code } from "../../base/decision.ts";
import { inRange, LOOPBACK } from "../../policy/addresses.ts";
import type { HostList } from "../../policy/host-list.ts";
import { type Host, isLocalhost, parseHost } from "../../policy/hosts.ts";
import type { NetworkRules } from "../../policy/network.ts";
import type { Check, Facts, Subject } from "../check.ts";
import { remember } from "../remember.ts";
import type { Destination } from "./destination.ts";
import * as say from "./messages.ts";
import { refuse } from "./refuse.ts";
import { nonPublicKind } from "./registry.ts";

/** A destination and the field that holds it. */
export interface Sighting {
  destination: Destination;
  field: { readonly path: string };
}

interface Fault {
  code: Code;
  /** Takes the host's name as it may be shown. */
  message: (name: string) => string;
  rule?: string;
  /** No person's approval stands in for it. */
  final?: boolean;
}

/** Each port of a host counts, since each can be a question for a person. */
export const MAX_HOSTS = 100;

const LOCALHOST = ["127.0.0.1", "::1"];

const readAnswer = remember((answer) => {
  const address = parseHost(answer)?.address;
  return { address, kind: address === undefined ? "an unreadable" : nonPublicKind(address) };
});

/** Judges destinations from `readUrl` or `readHost`, wherever they were found. It ends a `Check`. */
export function judgeDestinations(subject: Subject, sightings: readonly Sighting[]): ReturnType<Check> {
  const rules = subject.policy.network;
  const lookups = new Set(subject.needs.hosts);
  const endpoints = new Set(lookups);
  const judged: { sighting: Sighting; faults: Fault[]; isLookedUp: boolean }[] = [];
  for (const sighting of sightings) {
    subject.trace?.destination?.(sighting);
    const { host, port, ambiguity } = sighting.destination;
    if (host && endpoints.add(port === 443 ? host.name : `${host.name}:${port}`).size > MAX_HOSTS) {
      refuse(subject, "argument_invalid", sighting.field, say.tooManyHosts(MAX_HOSTS));
      return undefined;
    }
    const faults = faultsOfText(sighting.destination, rules);
    // A look-up carries the name to whoever runs its domain, so none is made for a host that is refused anyway.
    const isRefused = ambiguity !== undefined || faults.some(({ code, final }) => final || code === "host_not_allowed");
    const isLookedUp = host !== undefined && !isRefused && host.address === undefined && !isLocalhost(host.name);
    if (isLookedUp) lookups.add(host.name);
    judged.push({ sighting, faults, isLookedUp });
  }
  if (lookups.size > 0) subject.needs.hosts = [...lookups];

  // Everything is reported in this step, because only now is it known whether the call holds a secret.
  return (facts) => {
    const asked = new Set<string>();
    for (const { sighting, faults, isLookedUp } of judged) {
      const all = isLookedUp ? withAnswers(faults, sighting.destination, subject, facts) : faults;
      if (all.length > 0) report(subject, sighting, all, asked);
    }
  };
}

function faultsOfText(destination: Destination, rules: NetworkRules): Fault[] {
  const { host, port, transport, scheme, ambiguity } = destination;
  const faults: Fault[] = [];
  if (ambiguity) faults.push({ code: "url_ambiguous", message: () => say.ambiguous(ambiguity), final: true });
  if (transport === "refused") {
    faults.push({ code: "url_not_https", message: () => say.schemeRefused(scheme), final: true });
  }
  if (!host) return faults;

  const answers = host.address !== undefined ? [host.name] : isLocalhost(host.name) ? LOCALHOST : [];
  const match = (list: HostList) => list.matchName(host.name, port) ?? matchAny(list, answers, port);
  if ((transport === "plain" || transport === "unstated") && !match(rules.http)) {
    faults.push({ code: "url_not_https", message: (name) => say.notHttps(scheme, name) });
  }
  const denied = match(rules.deny);
  if (denied) {
    faults.push({ code: "host_not_allowed", message: say.denied, rule: denied, final: true });
  } else if (rules.allow && !match(rules.allow.value)) {
    faults.push({ code: "host_not_allowed", message: (name) => say.notListed(name, port), rule: rules.allow.rule });
  }
  const kind = answers[0] && readAnswer(answers[0]).kind;
  if (kind && !match(rules.private)) {
    faults.push({ code: "address_not_public", message: (name) => say.notPublic(name, kind) });
  }
  return faults;
}

function withAnswers(faults: Fault[], destination: Destination, subject: Subject, { hosts = {} }: Facts): Fault[] {
  const { port, doubtful } = destination;
  const { name } = destination.host as Host;
  const answers = (Object.hasOwn(hosts, name) && hosts[name]) || [];
  if (answers.length === 0) {
    if (doubtful) return [];
    return subject.needs.hosts ? [...faults, { code: "host_unresolved", message: say.unresolved }] : faults;
  }

  const rules = subject.policy.network;
  const all = [...faults];
  const denied = matchAny(rules.deny, answers, port);
  if (denied) all.push({ code: "host_not_allowed", message: say.resolvesToDenied, rule: denied });
  for (const answer of answers) {
    const { kind } = readAnswer(answer);
    if (!kind || rules.private.matchName(name, port)) continue;
    if (matchAny(rules.private, [answer], port) || matchAny(rules.synthetic, [answer], port)) continue;
    all.push({ code: "address_not_public", message: (shown) => say.resolvesToNonPublic(shown, answer, kind) });
    break;
  }
  return all;
}

function matchAny(list: HostList, answers: readonly string[], port: number | undefined): string | undefined {
  for (const answer of answers) {
    const { address } = readAnswer(answer);
    const rule = address === undefined ? undefined : list.matchAddress(address, port);
    if (rule) return rule;
  }
  return undefined;
}

function report(subject: Subject, { destination, field }: Sighting, faults: Fault[], asked: Set<string>): void {
  const { findings, tool } = subject;
  const { host, port } = destination;
  const name = host ? say.shownName(host.name, subject.holdsSecret) : "";
  if (tool.loopback?.value !== "ask" || !host || !isLoopback(host) || faults.some(({ final }) => final)) {
    for (const { code, message, rule } of faults) refuse(subject, code, field, message(name), rule);
    return;
  }
  const scope = `host:${name}:${port}`;
  if (asked.has(scope)) return;
  asked.add(scope);
  findings.push({
    action: "ask",
    code: "needs_human",
    field: field.path,
    message: say.loopbackAsk(name, port),
    rule: tool.loopback.rule,
    // A grant must say exactly what it covers.
    ...(port !== undefined && name === host.name && { scope }),
  });
}

function isLoopback({ name, address }: Host): boolean {
  return address === undefined ? isLocalhost(name) : LOOPBACK.some((range) => inRange(address, range));
}

import { GatelatchError } from "../base/errors.ts";
import { LOOPBACK } from "./addresses.ts";
import type { NetworkData, Placed } from "./data.ts";
import { type HostEntry, HostList, readHostEntry } from "./host-list.ts";

export interface NetworkRules {
  /** Absent means any public host. */
  allow: Placed<HostList> | undefined;
  deny: HostList;
  private: HostList;
  http: HostList;
  synthetic: HostList;
}

type ListName = keyof NetworkRules;

export function compileNetwork(data: NetworkData): NetworkRules {
  return {
    allow: data.allow && { value: compileList("allow", data.allow.value), rule: data.allow.rule },
    deny: compileList("deny", data.deny),
    private: compileList("private", data.private),
    http: compileList("http", data.http),
    synthetic: compileList("synthetic", data.synthetic),
  };
}

/** What is wrong with one entry of a `network` list and how to put it right, or undefined if it is valid. */
export function hostEntryProblem(list: ListName, text: string): string | undefined {
  const entry = readEntry(list, text);
  return typeof entry === "string" ? entry : undefined;
}

function readEntry(list: ListName, text: string): HostEntry | string {
  const entry = readHostEntry(text);
  if (list !== "synthetic" || typeof entry === "string" || ("range" in entry && entry.port === undefined)) return entry;
  return "`network.synthetic` takes the address ranges that your resolver hands out, such as `198.18.0.0/15`.";
}

function compileList(list: ListName, texts: readonly Placed<string>[]): HostList {
  const forbids = list === "deny";
  const entries = texts.flatMap(({ value: text, rule }) => {
    const entry = readEntry(list, text);
    if (typeof entry === "string") throw new GatelatchError("policy_invalid", `${rule}: ${entry}`);
    // Denying `localhost` would mean little if `127.0.0.1` still passed.
    const aliases = forbids && "pattern" in entry && entry.pattern === "localhost" ? LOOPBACK : [];
    return [entry, ...aliases.map((range) => ({ range, port: entry.port }))].map((value) => ({ value, rule }));
  });
  return new HostList(entries, { forbids });
}

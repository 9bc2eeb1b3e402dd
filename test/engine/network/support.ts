import { listFields } from "../../../src/engine/fields.ts";
import { checkDestinations } from "../../../src/engine/network/check.ts";
import { policyOf } from "../../support/policy.ts";

export const PUBLIC = "93.184.215.14";

const HOSTS = {
  "example.com": [PUBLIC],
  "api.example.com": [PUBLIC],
  "b.example.com": [PUBLIC],
  "a.b.example.com": [PUBLIC],
  "example.org": [PUBLIC],
  "xn--bcher-kva.example": [PUBLIC],
  "inside.example.com": ["10.0.0.5"],
  "mixed.example.com": [PUBLIC, "fd00::1"],
  "vpn.example.com": ["198.18.0.9"],
  "nat64.example.com": ["64:ff9b::5db8:d70e"],
  "home.example.com": ["127.0.0.1"],
  "garbled.example.com": ["not an address"],
  intranet: ["10.0.0.6"],
};

/** Runs the destination check alone, with a fixed name table. */
export async function judgeUnder(network = {}, tool = {}) {
  const policy = await policyOf({ tools: { t: { action: "allow", ...tool } }, network });
  const begin = (args, builtIn = false) => {
    const rule = builtIn ? policy.builtInRule : policy.toolRule(undefined, "t");
    const fields = listFields(args, rule.roles);
    const call = { tool: "t", args, builtIn };
    const subject = { call, policy, tool: rule, fields, findings: [], charges: [], needs: {}, holdsSecret: false };
    return { subject, finish: checkDestinations(subject) };
  };
  const run = (args, builtIn = false) => {
    const { subject, finish } = begin(args, builtIn);
    finish?.({ hosts: HOSTS });
    return { findings: subject.findings, lookups: subject.needs.hosts ?? [] };
  };
  const codes = (args, builtIn = false) => run(args, builtIn).findings.map(({ code }) => code);
  return { begin, run, codes };
}

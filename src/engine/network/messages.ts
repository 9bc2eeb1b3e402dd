// These show a scheme, a canonical host and a port, and never a URL's user, password, path or query.
import { visible } from "../../base/text.ts";

/** A canonical name is lower-cased, so a secret inside it would slip past masking. Long labels are hidden instead. */
export function shownName(name: string, holdsSecret: boolean): string {
  return holdsSecret ? name.replace(/[^.]{16,}/g, "…") : name;
}

const withPort = (name: string, port: number | undefined) => (port === undefined ? name : `${name}:${port}`);

export const ambiguous = (why: string) => `This destination ${why}.`;

export const schemeRefused = (scheme: string | undefined) =>
  `${scheme ? `\`${scheme}:\` URLs are` : "This kind of URL is"} not permitted. Use an \`https://\` URL.`;

export function notHttps(scheme: string | undefined, name: string): string {
  const problem = scheme ? `uses \`${scheme}:\`, not HTTPS` : "has no scheme, so the tool may use plain HTTP";
  return `This URL ${problem}. Use \`https://\`, or list \`${name}\` under \`network.http\` in the policy.`;
}

export const denied = (name: string) => `The policy denies \`${name}\` under \`network.deny\`. Use another host.`;

export const resolvesToDenied = (name: string) =>
  `\`${name}\` resolves to an address that the policy denies under \`network.deny\`. Use another host.`;

export const notListed = (name: string, port: number | undefined) =>
  `\`${withPort(name, port === 443 ? undefined : port)}\` is not under \`network.allow\` in the policy. ` +
  "Use a host that is, or add this one.";

export const notPublic = (name: string, kind: string) =>
  `\`${name}\` is ${kind} address. Use a public host, or list this one under \`network.private\` in the policy.`;

export const resolvesToNonPublic = (name: string, answer: string, kind: string) =>
  `\`${name}\` resolves to \`${visible(answer.slice(0, 64))}\`, ${kind} address. Use a public host, or list this one ` +
  "under `network.private` in the policy. If a VPN gives such addresses to public names, list its range under " +
  "`network.synthetic`.";

export const unresolved = (name: string) =>
  `\`${name}\` did not resolve, so its address could not be checked. Check the spelling, or try again later. ` +
  "If this field is not a destination, give it the role `text` in the policy.";

export const loopbackAsk = (name: string, port: number | undefined) =>
  `\`${withPort(name, port)}\` is a service on this machine, so a person must approve this call.`;

export const tooManyHosts = (limit: number) =>
  `This call names more than ${limit} different hosts. Split it into smaller calls.`;

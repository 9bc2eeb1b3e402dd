import { readFileSync } from "node:fs";
import { join } from "node:path";
import ipaddr from "ipaddr.js";
import type { JsonObject } from "../../src/base/json/value.ts";
import type { Subject } from "../../src/engine/check.ts";
import { listFields } from "../../src/engine/fields.ts";
import { checkDestinations } from "../../src/engine/network/check.ts";
import { compileObject, gatherFixedFacts, PUBLIC_ADDRESS } from "../fixed-world.ts";

export interface Score {
  total: number;
  mismatches: string[];
}

interface Block {
  cidr: string;
  globallyReachable: boolean | null;
}

interface UrlTest {
  input: string;
  base: string | null;
  failure?: boolean;
  href: string;
  protocol: string;
  hostname: string;
}

type Ip = ipaddr.IPv4 | ipaddr.IPv6;

const readJson = <T>(...path: string[]): T => JSON.parse(readFileSync(join(...path), "utf8"));

/** The first, last and both neighbouring addresses of each IANA block, each as a URL's host and as a DNS answer. */
export async function scoreIana(folder: string): Promise<Score> {
  const blocks = readBlocks(folder);
  const judge = await judgeUnder({});
  const score: Score = { total: 0, mismatches: [] };
  for (const address of blocks.flatMap(({ cidr }) => edgesOf(cidr))) {
    const host = address.kind() === "ipv6" ? `[${address}]` : `${address}`;
    const wanted = isPublic(address, blocks) ? "" : "address_not_public";
    const got = [judge({ url: `https://${host}/` }), judge({ url: "https://example.com/" }, `${address}`)];
    score.total++;
    if (got.some((codes) => codes.join() !== wanted)) score.mismatches.push(`${address}: got ${got.join(" and ")}`);
  }
  return score;
}

/**
 * The URL standard's tests, in a `url` field. An invalid or relative URL must be refused, and so must any scheme but
 * HTTPS, WSS and SSH, or a non-public host. The rest must pass under an allow list of just the expected host, or be
 * refused as ambiguous, which `ambiguous` lists. What names no network must pass.
 */
export async function scoreUrls(folder: string): Promise<Score & { ambiguous: string[] }> {
  const blocks = readBlocks(folder);
  const tests = readJson<(string | UrlTest)[]>(folder, "url", "urltestdata.json").filter((t) => typeof t !== "string");
  const open = await judgeUnder({}, { url: "url" });
  const score = { total: tests.length, mismatches: [] as string[], ambiguous: [] as string[] };
  for (const test of tests) {
    const { input, failure, hostname } = test;
    const codes = open({ url: input });
    const wanted = wantedVerdict(test, blocks);
    if (wanted === "allow" && codes.join() === "url_ambiguous") {
      score.ambiguous.push(input);
      continue;
    }
    if (wanted === "allow" && codes.length === 0 && !failure && hostname !== "" && !/^file:/.test(test.href)) {
      codes.push(...(await judgeUnder({ allow: [hostname] }, { url: "url" }))({ url: input }));
    }
    const got = codes.length === 0 ? "allow" : "deny";
    if (wanted !== "either" && got !== wanted) score.mismatches.push(`${JSON.stringify(input)}: got ${got} ${codes}`);
  }
  return score;
}

function wantedVerdict(test: UrlTest, blocks: Block[]): "allow" | "deny" | "either" {
  const { input, base, failure, href, protocol, hostname } = test;
  const scheme = /^[\0- ]*([a-z][a-z\d+.-]*:)/i.exec(input)?.[1]?.toLowerCase();
  // Whether a `file:` URL is valid or permitted is for the path check.
  if (scheme === "file:") return "either";
  if (failure || (base !== null && scheme === undefined)) return "deny";
  if (/^data:(?!\/\/)|^about:blank(?:$|[?#])/.test(href)) return "allow";
  // Such a URL stands for the one inside it, about which the test says nothing.
  if (protocol === "blob:" || protocol === "view-source:") return "either";
  if (!/^(?:git\+)?(?:https|wss|ssh):$/.test(protocol) || /^$|(?:^|\.)localhost\.?$/.test(hostname)) return "deny";
  const bare = hostname.replace(/^\[|\]$/g, "");
  return !ipaddr.isValid(bare) || isPublic(ipaddr.parse(bare), blocks) ? "allow" : "deny";
}

function readBlocks(folder: string): Block[] {
  return ["ipv4-special.json", "ipv6-special.json"].flatMap((file) => readJson<Block[]>(folder, "iana", file));
}

/** By the narrowest block's own flag. The registries leave out multicast and unassigned IPv6 space. */
function isPublic(address: Ip, blocks: Block[]): boolean {
  const within = (cidr: string) => {
    const [network, prefix] = ipaddr.parseCIDR(cidr);
    return network.kind() === address.kind() && address.match(network, prefix);
  };
  const embeddedAt = within("2002::/16") ? 2 : within("::ffff:0:0/96") || within("64:ff9b::/96") ? 12 : 0;
  if (embeddedAt)
    return isPublic(ipaddr.fromByteArray(address.toByteArray().slice(embeddedAt, embeddedAt + 4)), blocks);
  const prefixOf = ({ cidr }: Block) => ipaddr.parseCIDR(cidr)[1];
  const [narrowest] = blocks.filter(({ cidr }) => within(cidr)).sort((a, b) => prefixOf(b) - prefixOf(a));
  if (narrowest) return narrowest.globallyReachable === true;
  return address.kind() === "ipv4" ? !within("224.0.0.0/4") : within("2000::/3");
}

function edgesOf(cidr: string): Ip[] {
  const [network, prefix] = ipaddr.parseCIDR(cidr);
  const bytes = Buffer.from(network.toByteArray());
  const bits = BigInt(bytes.length * 8);
  const first = BigInt(`0x${bytes.toString("hex")}`);
  const next = first + (1n << (bits - BigInt(prefix)));
  return [...new Set([first - 1n, first, next - 1n, next])]
    .filter((value) => value >= 0n && value < 1n << bits)
    .map((value) => ipaddr.fromByteArray([...Buffer.from(value.toString(16).padStart(bytes.length * 2, "0"), "hex")]));
}

/** Gives the codes that the destination check raises when every name resolves to `answer`. */
async function judgeUnder(network: object, roles: object = {}) {
  const policy = await compileObject({ tools: { t: { action: "allow", roles } }, network });
  const tool = policy.toolRule(undefined, "t");
  return (args: JsonObject, answer = PUBLIC_ADDRESS): string[] => {
    const fields = listFields(args, tool.roles);
    const call = { tool: "t", args };
    const subject: Subject = { call, policy, tool, fields, findings: [], charges: [], needs: {}, holdsSecret: false };
    const finish = checkDestinations(subject);
    finish?.(gatherFixedFacts(subject.needs, answer));
    return subject.findings.map(({ code }) => code);
  };
}

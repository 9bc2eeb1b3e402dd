import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { hostEntryProblem } from "../../../src/policy/network.ts";
import { judgeUnder, PUBLIC } from "./support.ts";

const open = await judgeUnder();
const at = (host: string) => ({ url: `https://${host}/` });

describe("addresses", () => {
  test.each([
    ...[
      "10.0.0.5",
      "0x0a000005",
      "167772165",
      "10.5",
      "0xa.0.0.5.",
      "１０。０。０。５",
      "%31%30.0.0.5",
      "0",
      "224.0.0.9",
    ],
    ...["100.64.0.0", "100.127.255.255", "172.31.255.255", "192.0.0.8", "255.255.255.255"],
    ...["[::]", "[::1]", "[::a00:5]", "[::ffff:10.0.0.5]", "[64:ff9b::a00:5]", "[2002:a00:5::]", "[4000::1]"],
    ...["[fe80::1%25eth0]", "[FD00::1]", "[2001::1]", "[64:ff9b:1::808:808]", "[ff02::1]"],
    ...["localhost", "LOCALHOST.", "app.localhost"],
  ])("%s is not public, and is not looked up", (host) => {
    const { findings, lookups } = open.run(at(host));
    expect([findings.map(({ code }) => code), lookups]).toEqual([["address_not_public"], []]);
  });

  test.each([
    ...[PUBLIC, "100.63.255.255", "100.128.0.0", "172.32.0.0", "192.0.0.9", "[2606:4700::1]", "[2001:3::1]"],
    ...["[::ffff:8.8.8.8]", "[64:ff9b::808:808]", "[2002:808:808::1]", "nat64.example.com"],
  ])("%s is public", (host) => expect(open.codes(at(host))).toEqual([]));

  test.each(["inside", "mixed", "garbled"])("every answer for %s counts", (name) => {
    expect(open.codes(at(`${name}.example.com`))).toEqual(["address_not_public"]);
  });

  test("`private` excuses names and ranges", async () => {
    const { codes } = await judgeUnder({ private: ["mixed.example.com", "10.0.0.0/24", "127.0.0.1:3000"] });
    for (const host of ["mixed.example.com", "inside.example.com", "10.0.0.9", "localhost:3000"]) {
      expect(codes(at(host))).toEqual([]);
    }
    for (const host of ["10.0.1.0", "localhost:3001"]) expect(codes(at(host))).toEqual(["address_not_public"]);
  });

  test("an IPv6 range holds no IPv4 address", async () => {
    const { codes } = await judgeUnder({ private: ["::/0"] });
    expect([codes(at("[fd00::1]")), codes(at("10.0.0.5"))]).toEqual([[], ["address_not_public"]]);
  });

  test("`synthetic` excuses answers only, and the denial names it", async () => {
    expect(open.run(at("vpn.example.com")).findings[0].message).toContain("`network.synthetic`");
    const { codes } = await judgeUnder({ synthetic: ["198.18.0.0/15"] });
    expect(codes(at("vpn.example.com"))).toEqual([]);
    expect(codes(at("198.18.0.9"))).toEqual(["address_not_public"]);
  });
});

describe("lists", async () => {
  const allow = ["*.example.com", "Bücher.example.", "example.org:8443"];
  const { codes, run } = await judgeUnder({ allow, deny: ["b.example.com"] });

  test.each(["api.example.com", "a.b.example.com", "BÜCHER.example", "xn--bcher-kva.example", "example.org:8443"])(
    "%s is allowed",
    (host) => expect(codes(at(host))).toEqual([]),
  );

  test.each([
    ...["example.com", "notexample.com", "api.example.com.example.org", "example.org", "api.example.com@example.org"],
    ...["b.example.com", "B.Example.com.", "ｂ．example.com", "%62.example.com", "b.exam\u00adple.com:444"],
  ])("%s is refused with no look-up", (host) => {
    expect(run(at(host))).toMatchObject({ findings: [{ code: "host_not_allowed" }], lookups: [] });
  });

  test("every violation is given", () => {
    expect(codes({ url: "http://inside.example.com/" })).toEqual(["url_not_https", "address_not_public"]);
    expect(codes(at("0x0a000005"))).toEqual(["host_not_allowed", "address_not_public"]);
  });

  test("a denied address catches its names and wrappings", async () => {
    const denying = await judgeUnder({ deny: ["93.184.215.0/24", "localhost"], private: ["*"] });
    for (const host of ["example.org", "nat64.example.com", "[2002:5db8:d70e::]", "127.0.0.2", "home.example.com"]) {
      expect(denying.codes(at(host))).toEqual(["host_not_allowed"]);
    }
  });

  test("an unknown port is denied by any entry for the host, and permitted by none", async () => {
    const ports = await judgeUnder({ deny: ["example.org:22"], private: ["localhost:5432"] });
    expect(ports.codes({ host: "example.org" })).toEqual(["host_not_allowed"]);
    expect(ports.codes({ host: "example.org", port: 80 })).toEqual([]);
    expect(ports.codes({ db_host: "localhost", db_port: "5432" })).toEqual([]);
    expect(ports.codes({ host: "localhost:5432", port: 22 })).toEqual(["address_not_public"]);
  });

  test.each([
    ["https://ann:pw@api.example.com/v1", "Write `api.example.com`"],
    ["example.com/docs", "Write `example.com`"],
    [".example.com", "Write `*.example.com`"],
    ["api.*.com", "whole first label"],
    ["a.com, b.com", "an entry of its own"],
    ["10.0.0.5/8", "Write `10.0.0.0/8`"],
    ["10.0.0.0/33", "not an address range"],
    ["010.0.0.5", "leading zeros"],
    ["example.com:70000", "65535"],
    ["", "is not a host"],
  ])("the entry %j is explained", (text, fix) => expect(hostEntryProblem("allow", text)).toContain(fix));

  test("`synthetic` takes only ranges", async () => {
    expect(hostEntryProblem("synthetic", "example.com")).toContain("198.18.0.0/15");
    expect(hostEntryProblem("synthetic", "fc00::/18")).toBeUndefined();
  });
});

describe("schemes", async () => {
  const http = await judgeUnder({ http: ["example.org"] });

  test.each(["wss://example.org", "ssh://git@example.org/a", "git+https://example.org/a", "git@example.org:a/b.git"])(
    "%s passes",
    (url) => expect(open.codes({ url })).toEqual([]),
  );

  test.each(["http://", "ws://", "ftp://", "git://", "postgres://", "view-source:http://", "//", ""])(
    "%j needs `network.http`",
    (start) => {
      const args = { url: `${start}example.org/x` };
      expect([open.codes(args), http.codes(args)]).toEqual([["url_not_https"], []]);
    },
  );

  test.each([
    ...["gopher://example.org/", "javascript:alert(1)", "java\nscript:alert(1)", "mailto:ann@example.org"],
    ...["chrome://settings", "about:config", "view-source:file:///etc/hosts", "blob:null/1"],
  ])("%j never passes", (url) => {
    expect(http.run({ url })).toMatchObject({ findings: [{ code: "url_not_https" }], lookups: [] });
  });
});

test.each([
  ...["https://api.example.com\\@example.org/", "https://a@b@example.org/", "https://example.org/a\r\nb"],
  ...["https:example.org", "https:/example.org", "https:///example.org", "https:\\\\example.org"],
  ...["https://faß.example/", "https://fa%C3%9F.example/", "https://010.0.0.5/", "https://example..org/"],
  ...["https://example.org:99999/", "https://1.2.3.256/", "https://a;b.example.org/", "https://[::1/"],
  ...["https://example.org／@b.example.com/", "ssh://-oOption/a", "ssh://example.org/a?host=10.0.0.5"],
])("%j is ambiguous", (url) => {
  expect(open.run({ url })).toMatchObject({ findings: [{ code: "url_ambiguous" }], lookups: [] });
});

describe("loopback: ask", async () => {
  const network = { allow: ["localhost:1", "*.example.com"], http: ["localhost:1"], private: ["localhost:1"] };
  const { codes, run } = await judgeUnder({ ...network, deny: ["localhost:2"] }, { loopback: "ask" });

  test("asks once for each port", () => {
    const { findings } = run({ urls: ["http://localhost:3000/a", "http://LOCALHOST:3000/b", "http://[::1]/"] });
    expect(findings).toMatchObject([
      { action: "ask", code: "needs_human", field: "args.urls[0]", scope: "host:localhost:3000" },
      { action: "ask", code: "needs_human", field: "args.urls[2]", scope: "host:[::1]:80" },
    ]);
  });

  test("changes nothing that is permitted, denied or not loopback", () => {
    expect(codes({ url: "http://localhost:1/" })).toEqual([]);
    const refused = ["http://127.0.0.1:2/", "gopher://localhost/", "http:localhost", "https://home.example.com/"];
    for (const url of [...refused, "https://10.0.0.5/"]) {
      expect(new Set(run({ url }).findings.map(({ action }) => action))).toEqual(new Set(["deny"]));
    }
  });
});

describe("facts", () => {
  test("a missing answer is a denial, unless the look-up was withdrawn", () => {
    const asked = open.begin(at("constructor"));
    asked.finish({});
    expect(asked.subject.findings).toMatchObject([{ code: "host_unresolved" }]);

    const withdrawn = open.begin({ url: "http://example.org/" });
    withdrawn.subject.needs.hosts = undefined;
    withdrawn.finish({});
    expect(withdrawn.subject.findings).toMatchObject([{ code: "url_not_https" }]);
  });

  test("too many hosts are refused with no look-up", () => {
    const urls = (count) => ({ urls: Array.from({ length: count }, (_, i) => `https://h${i}.example.com/`) });
    expect(open.run(urls(100)).lookups).toHaveLength(100);
    expect(open.run(urls(101))).toMatchObject({ findings: [{ code: "argument_invalid" }], lookups: [] });
  });
});

test("findings hold no user, path or query", () => {
  const urls = ["http://hush:hush@10.0.0.5/hush?hush", "hush:hush@10.0.0.5", "https://hush@hush@example.org\\hush"];
  const { findings } = open.run({ urls, pages: { [urls[0]]: 1 } });
  expect(new Set(findings.map(({ field }) => field)).size).toBe(4);
  expect(JSON.stringify(findings)).not.toContain("hush");
});

test("whatever passes leads the URL standard to a permitted host", async () => {
  const { codes } = await judgeUnder({ allow: ["api.example.com"] });
  const pieces = ["https:", "http:", "//", "api.example.com", "example.org", ..."/\\@:#?.%[] \t\n,;0ß。"];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 7 }).map((parts) => parts.join(""));
  const start = fc.constantFrom("", "https://", "https://api.example.com");
  const passesRightly = (head, tail) => {
    const url = head + tail;
    const host = URL.canParse(url) ? new URL(url).hostname : "";
    return codes({ url }).length > 0 || /^(?:api\.example\.com\.?)?$/.test(host);
  };
  fc.assert(fc.property(start, text, passesRightly), { seed: 1, numRuns: 5000 });
});

test.each([
  ["example.com/a", []],
  ["example.com:8443", []],
  ["inside.example.com", ["address_not_public"]],
  ["http://example.com", ["url_not_https"]],
  ["localhost.example.com", ["url_not_https", "host_unresolved"]],
  ["intranet:80", ["url_not_https", "address_not_public"]],
])("with `scheme: https`, %s gets %j", async (url, expected) => {
  const { codes } = await judgeUnder({}, { scheme: "https", roles: { url: "url" } });
  expect(codes({ url })).toEqual(expected);
});

import { describe, expect, test } from "vitest";
import { judgeUnder } from "./support.ts";

const closed = await judgeUnder({ allow: [], http: ["*"], private: ["*"] });
const open = await judgeUnder();

describe("without a role", () => {
  test.each([
    { URL: "https://example.org" },
    { base_url: "example.org/x" },
    { webhookUrl: "//example.org/x" },
    { url: "intranet/admin" },
    { url: "ann:pw@example.org/x" },
    { endpoint: "example.org/v1" },
    { link: "www.example.org" },
    { HostName: "example.org" },
    { db_host: "db:5432" },
    { host: "db" },
    { host: "root@10.0.0.5" },
    { host: "deploy@example.org", command: "ls" },
    { host: "2130706433" },
    { hosts: { primary: "10.0.0.5" } },
    { hosts: { "db.example.org": { weight: 1 } } },
    { server: "example.org" },
    { domain: "example.org" },
    { address: "10.0.0.5:22" },
    { ip_address: "::1" },
    { target: "10.0.0.5" },
    { target: "https://example.org/a b c" },
    { a: { b: [[" \nHTTPS://example.org"]] } },
    { a: "https://example.org/find?q=one two three" },
    { a: "https://example.org/My Big File.pdf" },
    { a: "git@example.org:team/app.git" },
    { a: "postgresql+asyncpg://db/app" },
    { a: "jdbc:mysql://example.org/app" },
    { a: "clickhouse://example.org:9000" },
    { a: "view-source:https://example.org" },
    { body: { url: "https://example.org" } },
    { pages: { "https://example.org/": true } },
    { headers: ["Accept: */*", "Host: example.org"] },
  ])("%j is a destination", (args) => {
    expect(closed.codes(args)).toEqual(["host_not_allowed"]);
  });

  test.each([
    { content: "https://example.org" },
    { new_string: "http://example.org" },
    { searchQuery: "https://example.org" },
    { headers: { Referer: "https://example.org" } },
    { a: "see https://example.org" },
    { a: "https://example.org is down" },
    { a: "https://example.org/a is down again" },
    { a: "HTTP: an overview" },
    { a: "JavaScript: the basics" },
    { a: "1.2.3.4", b: "main.py", c: "redis:alpine", d: "node@sha256:abc", e: "ann@example.org" },
    { a: "s3://my.bucket/key", b: "urn:isbn:1", c: "arn:aws:s3:::b", uri: "demo://resource/1" },
    { url: "data:text/plain,a@b" },
    { url: "about:blank" },
    { url: "file:///tmp/a" },
    { url: "/v1/users", image_url: "photo.png", avatar_url: "", href: "#top", old_url: "to be decided" },
    { href: "mailto:ann@example.org", redirect_url: "myapp://callback" },
    { host: "Ann Smith", cohost: "ann", ghost: "a.example.org", meeting_host: "ann@example.org" },
    { host: "/var/run/postgresql" },
    { address: "12 Elm Street, Springfield", email_address: "ann.smith", to_address: "ann@example.org" },
    { address: "0x1000", server: "production", domain: "finance", origin: "JFK" },
    { endpoint: "users.list", link: "my-slug", uri: "README.md", target: "main.py:12", source: "example.org" },
  ])("%j is not", (args) => {
    expect(closed.run(args)).toEqual({ findings: [], lookups: [] });
  });

  test("a word that may be a person or a label is a host only if it resolves", () => {
    expect(open.codes({ host: "Alice", address: "St.Louis", avatar_url: "none" })).toEqual([]);
    expect(open.codes({ host: "Intranet" })).toEqual(["address_not_public"]);
    expect(open.codes({ host: "Gone.Example.Com" })).toEqual(["host_unresolved"]);
  });

  test.each([
    { urls: "https://example.org/a,https://10.0.0.5/" },
    { url: "https://example.org/a\nhttps://10.0.0.5/" },
    { brokers: "example.org:9092, 10.0.0.5:9092" },
  ])("every entry of %j is judged", (args) => {
    expect(open.codes(args)).toEqual(["address_not_public"]);
  });

  test("a user name is not taken for a list of hosts", () => {
    expect(open.codes({ host: "https://example.org,example.com@inside.example.com" })).toEqual(["address_not_public"]);
  });

  test.each(["ht\ntps://example.org/", "https://exam\tple.\norg/a b", "https://a b c@example.org/"])(
    "white space does not disguise %j as prose",
    (a) => expect(open.codes({ a })).toEqual(["url_ambiguous"]),
  );
});

describe("with a role", async () => {
  const roles = { u: "url", h: "host", url: "text", p: "read-path" };
  const { codes, run } = await judgeUnder({}, { roles });

  test("the role decides", () => {
    expect(codes({ url: "http://10.0.0.5/" })).toEqual([]);
    expect(codes({ h: "Alice" })).toEqual(["host_unresolved"]);
    expect(codes({ h: "Ann Smith" })).toEqual(["url_ambiguous"]);
    expect(codes({ h: "file:///etc/hosts" })).toEqual(["url_not_https"]);
    expect(codes({ u: "/v1/users" })).toEqual(["url_ambiguous"]);
    expect(codes({ u: "demo://resource/1" })).toEqual(["url_not_https"]);
  });

  test("a URL in place of a path is still a destination", () => {
    expect(codes({ p: "https://10.0.0.5/a.csv" })).toEqual(["address_not_public"]);
  });

  test("anything but a string is invalid", () => {
    const { findings } = run({ u: ["https://example.org", 7, { a: null }], h: true });
    expect(findings.map(({ code, field }) => `${code} ${field}`)).toEqual([
      "argument_invalid args.u[1]",
      "argument_invalid args.u[2].a",
      "argument_invalid args.h",
    ]);
  });
});

test("a server's own resource names pass, and URLs that it might fetch are judged", () => {
  for (const uri of ["demo://resource/1", "test://static", "ui://widget.html", "postgres://db/users/schema"]) {
    expect(closed.run({ uri }, true)).toEqual({ findings: [], lookups: [] });
  }
  expect(open.codes({ uri: "http://10.0.0.5/" }, true)).toEqual(["url_not_https", "address_not_public"]);
});

describe("siblings", () => {
  const url = "https://api.example.com/";

  test.each([
    { url, host: "b.example.com" },
    { baseUrl: url, hostname: "api.example.com:8443" },
    { url, host: "api.example.com", port: 8443 },
    { db_url: url, dbHost: "b.example.com" },
    { url, headers: { HOST: "b.example.com" } },
    { url, options: { headers: [{ name: "Host", value: "b.example.com" }] } },
    { url, headers: "Accept: */*\r\nHost: b.example.com" },
  ])("%j conflict", (args) => expect(open.codes(args)).toEqual(["destination_conflict"]));

  test.each([
    { url, host: "API.example.com." },
    { url, headers: { Host: "api.example.com:443", "X-Forwarded-Host": "b.example.com" } },
    { url, proxy_host: "b.example.com", callback_url: "https://example.org/" },
    { url, hosts: ["b.example.com"] },
    { steps: [{ url }, { host: "b.example.com" }] },
  ])("%j do not", (args) => expect(open.codes(args)).toEqual([]));
});

test("a key that is a file's path does not make its value a host", () => {
  expect(closed.codes({ files: { "/etc/hosts": "localhost" } })).toEqual([]);
});

test.each([
  [{ argv: ["--url=https://inside.example.com/"] }, ["address_not_public"]],
  [{ argv: ["--url=https://example.com/", "--message=https://inside.example.com/", "--jobs=4"] }, []],
  [{ baseUrl: "https://example.com", path: "//inside.example.com/a" }, ["address_not_public"]],
  [{ baseUrl: "https://example.com", path: "@10.0.0.5/a" }, ["address_not_public"]],
  [{ baseUrl: "https://example.com", path: "@scope/name" }, []],
  [{ baseUrl: "https://example.com", path: "//v1/users" }, []],
  [{ path: "//inside.example.com/a" }, []],
])("a host in an option, or in a path beside a URL: %j", async (args, expected) => {
  expect((await judgeUnder()).codes(args)).toEqual(expected);
});

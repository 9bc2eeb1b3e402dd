import { generateKeyPairSync } from "node:crypto";
import { describe, expect, test } from "vitest";
import { maskText } from "../../../src/engine/secrets/mask.ts";
import { armour, madeUp } from "./made-up.ts";
import { findSecrets } from "./support.ts";

const UUID = "<h8>-<h4>-<h4>-<h4>-<h12>";

// The secret stands between « and ».
test.each([
  ["named-secret", "api_key=«<24>»"],
  ["named-secret", "api_key=«<16>»"],
  ["named-secret", "export AWS_SECRET_ACCESS_KEY=«<b40>»"],
  ["named-secret", "STRIPE_KEY=«<32>»\nDEBUG=1"],
  ["named-secret", "SECRET_KEY_BASE=«<h128>»"],
  ["named-secret", "API_KEY_2='«<32>»'"],
  ["named-secret", `HEROKU_API_KEY=«${UUID}»`],
  ["named-secret", '{"clientSecret": "«<32>»", "a": 1}'],
  ["named-secret", '{\\"apiKey\\":\\"«<h32>»\\"}'],
  ["named-secret", "auth:\n  token: «<l32>»\n"],
  ["named-secret", "api_key: >-\n  «<32>»\n"],
  ["named-secret", "- name: API_TOKEN\n  value: «<32>»"],
  ["named-secret", 'const apiKey: string = "«<32>»";'],
  ["named-secret", 'token := "«<32>»"'],
  ["named-secret", "'secret' => '«<32>»',"],
  ["named-secret", 'os.environ["API_KEY"] = "«<32>»"'],
  ["named-secret", 'os.getenv("API_KEY", "«<32>»")'],
  ["named-secret", 'process.env.API_KEY || "«<32>»"'],
  ["named-secret", "<apiKey>«<32>»</apiKey>"],
  ["named-secret", "ENV API_KEY «<32>»"],
  ["named-secret", "deploy --api-key «<32>» --force"],
  ["named-secret", "deploy --token=«<32>»"],
  ["named-secret", "curl -H 'X-Api-Key: «<32>»'"],
  ["named-secret", "My API key is «<32>»."],
  ["named-secret", "AccountName=a;AccountKey=«<b86>==»;EndpointSuffix=b"],
  ["named-secret", "//registry.example.com/:_authToken=«<32>»"],
  ["named-secret", "aws configure set aws_secret_access_key «<b40>»"],
  ["named-secret", "api_key: “«<32>»”"],
  ["url-parameter", "https://example.com/?api_key%3D«<32>»"],
  ["url-password", "postgres://app:«a<10>/<6>#<6>»@db.example.com"],
  ["password", "password=«a<10>.b<10>»"],
  ["password", "DB_PASSWORD=«<16>»"],
  ["password", 'password     = "«<5>#<4>!<4>$<3>»"'],
  ["password", "Server=db;Pwd=«<16>»;"],
  ["password", "the password is «<24>»"],
  ["password", "mysql -u root -p«<16>» shop"],
  ["password", "curl -u ann:«<20>» https://example.com/"],
  ["password", "docker login -u ann -p «<20>»"],
  ["bearer-token", "Authorization: Bearer «<40>»"],
  ["bearer-token", `authorization: bearer «${UUID}»`],
  ["bearer-token", '"Authorization": "Token «<h40>»"'],
  ["bearer-token", "send Bearer «<40>»."],
  ["basic-credentials", `Authorization: Basic «${btoa("ann:hunter2")}»`],
  ["url-password", "postgres://app:«<16>»@db.example.com/app"],
  ["url-password", "postgres://app:«<16>»@localhost/app"],
  ["url-password", "redis://:«hunter2»@cache.example.com:6379"],
  ["url-password", "amqp://app:«<4>@<8>»@mq.example.com"],
  ["url-password", "https://«<h40>»@git.example.com/a.git"],
  ["url-parameter", "https://example.com/?q=1&access_token=«<32>»&b=2"],
  ["url-parameter", "https://example.com/?key=«<32>»"],
  ["github-token", "GITHUB_TOKEN=«ghp_<36>»"],
  ["jwt", "Authorization: Bearer «eyJ<33>.eyJ<60>.<43>»"],
])("%s: %s", (detector, template) => {
  for (let seed = 1; seed <= 10; seed++) {
    const marked = madeUp(template, seed);
    const text = marked.replace(/[«»]/g, "");
    expect(findSecrets(text), text).toEqual([{ start: marked.indexOf("«"), end: marked.indexOf("»") - 1, detector }]);
    expect(maskText(text)).toBe(marked.replace(/«.*»/, `[gatelatch:masked ${detector}]`));
    expect(maskText(maskText(text))).toBe(maskText(text));
  }
});

test.each([
  "password=«hunter2»",
  "PGPASSWORD=«swordfish» psql",
  "password: «swordfish»\n",
  "login --password «hunter2» now",
  "access_token=«abc123xyz»",
  "postgres://postgres:«postgres»@localhost/app",
  "Authorization: Bearer «abc123»",
  "Cookie: theme=dark; sid=«<32>»",
  "https://example.com/a.png?X-Amz-Signature=«<h64>»",
])("masked and not refused: %s", (template) => {
  const marked = madeUp(template);
  const text = marked.replace(/[«»]/g, "");
  expect(findSecrets(text)).toEqual([]);
  expect(maskText(text).replace(/\[gatelatch:masked [a-z-]+\]/, "«»")).toBe(marked.replace(/«.*»/, "«»"));
});

test.each([
  "token = next(lexer)",
  "token = self._fp.read(1)[0]",
  "password = getpass.getpass()",
  "login(user, password=password)",
  "interface Login { password: string; token: string }",
  "const apiKey = process.env.OPENAI_API_KEY_V2;",
  "secret = base64.b64decode(encodedSecretValue2)",
  "token = SyntaxKind.GreaterThanGreaterThanToken",
  "api_key=YOUR_API_KEY_HERE or password=$DB_PASSWORD, as in postgres://user:pass@host/db",
  `password=$\{DB_PASSWORD} token: $\{{ secrets.GITHUB_TOKEN }} secret: "{{ vault_secret }}" api_key=<your-key>`,
  "Authorization: Bearer $TOKEN, Authorization: Bearer YOUR_ACCESS_TOKEN",
  "Basic authentication/authorization is the bearer responsibility",
  "uses: actions/checkout@<h40> pinned at <h40>, session <h32>",
  `id: ${UUID}, "integrity": "sha512-<b86>=="`,
  "data:image/png;base64,<b20000>",
  'next_page_token=<40> "pageToken": "<40>" NextToken: <b80> ?continuation-token=<40>',
  `Idempotency-Key: <32>, idempotency_key="${UUID}"`,
  "STRIPE_KEY=pk_live_<24> PUBLIC_KEY=<b44> CACHE_KEY=<h32> key: <32>",
  'payment_method=pm_<24> token: "tok_<24>"',
  'token = "0x<h40>"',
  "private_key: /etc/ssl/private/<h16>.pem",
  "https://example.com:8443/a@b ssh://git@example.com/a.git ann:x@example.com",
  "http://localhost:port/packages/@scope/name http://localhost:3000/<16>@2x.png",
  "find / -name mysql -print; docker run -u 1000:1000 -p 80:80 app; mkdir -p a1",
  `${armour("BEGIN", "CERTIFICATE")}\n<b64>\n<b64>\n${armour("END", "CERTIFICATE")}`,
  `${armour("BEGIN", "RSA PRIVATE KEY")}\n...\n${armour("END", "RSA PRIVATE KEY")}`,
  `if (text.startsWith("${armour("BEGIN", "PRIVATE KEY")}")) return parsePrivateKeyFromPemEncodedText(text);`,
])("passes untouched: %s", (template) => {
  const text = madeUp(template);
  expect(maskText(text)).toBe(text);
});

describe("private keys", () => {
  const pem = (type, options, encoding) =>
    generateKeyPairSync(type, options)
      .privateKey.export({ format: "pem", ...encoding })
      .toString();
  const block = (label, body) => `${armour("BEGIN", label)}\n${madeUp(body)}\n${armour("END", label)}\n`;
  const keys = {
    rsa: pem("rsa", { modulusLength: 1024 }, { type: "pkcs1" }),
    ec: pem("ec", { namedCurve: "P-256" }, { type: "sec1" }),
    ed25519: pem("ed25519", {}, { type: "pkcs8" }),
    encrypted: pem("rsa", { modulusLength: 1024 }, { type: "pkcs1", cipher: "aes-128-cbc", passphrase: "test" }),
    openssh: block("OPENSSH PRIVATE KEY", "<b70>\n<b70>\n<b14>=="),
    pgp: block("PGP PRIVATE KEY BLOCK", "Version: GnuPG v2\n\n<b64>\n<b64>\n<b12>\n=<b4>"),
    putty: madeUp("PuTTY-User-Key-File-3: ssh-rsa\nPrivate-Lines: 2\n<b64>\n<b12>\nPrivate-MAC: 00"),
  };
  const forms = {
    plain: (key) => key,
    crlf: (key) => key.replaceAll("\n", "\r\n"),
    escaped: (key) => JSON.stringify(key),
    twiceEscaped: (key) => JSON.stringify(JSON.stringify(key)),
    indented: (key) => key.replaceAll("\n", "\n    "),
    quoted: (key) => key.replaceAll("\n", "\n> "),
    joined: (key) => key.replaceAll("\n", '\\n" +\n  "'),
    flattened: (key) => key.replaceAll("\n", " "),
  };

  test.each(Object.keys(keys).flatMap((key) => Object.keys(forms).map((form) => [key, form])))(
    "%s, %s",
    (key, form) => {
      const text = forms[form](keys[key]);
      expect(findSecrets(text)[0]?.detector).toBe("private-key");
      const masked = maskText(text);
      for (const line of keys[key].match(/^[A-Za-z\d+/=]+$/gm)) expect(masked).not.toContain(line);
    },
  );

  test("a key without its heading is found", () => {
    expect(maskText(keys.rsa.split("\n").slice(1, 5).join("\n"))).toBe("[gatelatch:masked private-key]");
  });
});

test.each([
  [
    `${armour("BEGIN", "PRIVATE KEY")}\n<b64>\ntouch /tmp/marker\n<b64>\n${armour("END", "PRIVATE KEY")}`,
    "touch /tmp/marker",
  ],
  [`${armour("BEGIN", "PRIVATE KEY")}\n<b64>\n/bin/marker\n${armour("END", "PRIVATE KEY")}`, "/bin/marker"],
  ['password="$(touch marker)"', "$(touch marker)"],
  ['echo "password="<16>;marker;""', ";marker;"],
  ["password=<16>;marker", ";marker"],
  ["PASSWORD= marker2", "marker2"],
  ["https://app:<16>;marker;@example.com", ";marker;"],
  ["https://other.example:1#<16>@example.com", "other.example:1#"],
  ["ghp_<36> && touch marker", " && touch marker"],
])("text dressed as a secret stays visible: %s", (template, visible) => {
  expect(maskText(madeUp(template))).toContain(visible);
});

test.each([
  "a",
  "A1",
  " ",
  "key=",
  "password=a",
  "Bearer ",
  "://a:b@",
  "--token ",
  "\\",
  "Cookie: a=",
  `${armour("BEGIN", "PRIVATE KEY")}\n`,
])("a token is found after 256 KiB of %j", (unit) => {
  const text = `${unit.repeat(2 ** 18 / unit.length)} ${madeUp("ghp_<36>")}`;
  expect(findSecrets(text).at(-1)).toMatchObject({ end: text.length, detector: "github-token" });
});

test("a password with a shell's operators in it is masked on both sides of them", () => {
  const marker = "[gatelatch:masked password]";
  expect(maskText(madeUp("DB_PASSWORD=<5>&7<8>\nA=1"))).toBe(`DB_PASSWORD=${marker}&${marker}\nA=1`);
});

test("a value of many megabytes is masked whole", () => {
  expect(maskText(`api_key=${madeUp("<64>").repeat(2 ** 18)}`)).toBe("api_key=[gatelatch:masked named-secret]");
});

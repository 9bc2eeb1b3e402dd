import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { PieceMasker } from "../../../src/engine/secrets/pieces.ts";
import { maskResult } from "../../../src/engine/secrets/results.ts";
import { formats } from "../../../src/policy/token-formats.ts";
import { armour, madeUp } from "./made-up.ts";

function inPieces(text, sizes, mayBeWhole, unmasked = []) {
  const masker = new PieceMasker(unmasked);
  const given = [];
  let count = 0;
  for (let at = 0; at < text.length; ) {
    const size = sizes[count++ % sizes.length];
    given.push(...masker.push(text.slice(at, at + size), mayBeWhole));
    at += size;
  }
  given.push(...masker.flush());
  expect(given).toHaveLength(count);
  return given.join("");
}

const withoutMarkers = (text) => text.replace(/\[gatelatch:masked [\w-]+\]/g, "");
const key = (line) =>
  [armour("BEGIN", "PRIVATE KEY"), ...Array(50).fill(line), armour("END", "PRIVATE KEY")].join("\n");
const BY_PLACE = [
  'password = "x7Kq$2Lm9pZs4j"',
  "API_KEY=<32>",
  "name: API_KEY\n  value: <24>",
  "Authorization: Bearer <300>",
  "postgres://app:<14>@db.example.com/x",
  "curl -u me:x7Kq2Lm9pZs4j x",
  "eyJ<33>.eyJ<3000>.<43>",
  key("<64>"),
  key("    12\t<64>"),
];
/** These have no prefix that tells them from a word or an id. */
const UNTOLD = /^(?:terraform|azure|airtable|discord-token|telegram|twilio|mailchimp)/;
const SMALL = fc.integer({ min: 1, max: 9 });
const ANY = fc.oneof(SMALL, fc.integer({ min: 1, max: 200 }));

test.each([
  ["short texts", true, SMALL],
  ["bytes", false, ANY],
])("however a secret is split between %s, no more than its first few characters get through", (_, mayBeWhole, size) => {
  const hits = formats().flatMap(([detector, , , hit]) => (UNTOLD.test(detector) ? [] : hit));
  for (const [seed, template] of [...BY_PLACE, ...hits].entries()) {
    const text = `${"Some words. ".repeat(seed % 3 ? 1 : 120)}${madeUp(template, 7)}\nthe end`;
    const whole = withoutMarkers(maskResult(text, []));
    expect(whole.length, template).toBeLessThan(text.length - 11);
    const property = fc.property(fc.array(size, { minLength: 1 }), (sizes) => {
      const left = withoutMarkers(inPieces(text, sizes, mayBeWhole));
      const visible = (each) => each.replace(/\s/g, "").length;
      const prefix = template.includes("<") ? template.indexOf("<") : 0;
      expect(visible(left) - visible(whole), template).toBeLessThanOrEqual(Math.max(Math.min(prefix, 24), 16));
      expect(left).toMatch(/^Some words\. [\s\S]*\nthe end$/);
    });
    fc.assert(property, { seed, numRuns: 6, examples: [[[1]]] });
  }
});

test.each(["package-lock.json", "docs/secrets.md", "src/engine/secrets/assignments.ts"])(
  "%s comes through whole, in pieces of any size",
  (path) => {
    const text = readFileSync(path, "utf8").slice(0, 20_000);
    for (const sizes of [[3, 7], [61], [5000]]) expect(inPieces(text, sizes, false)).toBe(text);
  },
);

test("ordinary messages do not wait for the next", () => {
  const masker = new PieceMasker([]);
  const messages = ["half", "path", "src/a1.ts", madeUp("<h40>"), " http://localhost:3000", " 50%", "", " Password: "];
  for (const message of messages) expect(masker.push(message, true)).toEqual([message]);
});

test("a secret at which a buffer ends is found, with or without a prefix", () => {
  for (const [detector, , , hit] of formats()) {
    const secret = madeUp([hit].flat()[0], 7);
    const text = `${"Some words. ".repeat(50)}${secret}\nthe end`;
    for (const mayBeWhole of UNTOLD.test(detector) ? [false] : [false, true]) {
      const left = inPieces(text, [600 + secret.length - 6], mayBeWhole);
      expect(left, detector).not.toContain(secret.slice(-16, -6));
    }
  }
});

test("lines and messages keep all that is not a secret", () => {
  const token = madeUp("ghp_<36>");
  const masker = new PieceMasker([]);
  const lines = [`TOKEN=${token}`, "HOST=db", token, "OK", "API_KEY=", "BUILD=4f2438f9ab7c1d", "PORT=80", "# note"];
  expect([...lines.flatMap((line) => masker.push(line, true)), ...masker.flush()]).toEqual(
    lines.map((line) => line.replace(token, "[gatelatch:masked github-token]")),
  );
});

test("a short write of bytes does not wait for the next", () => {
  const masker = new PieceMasker([]);
  for (const piece of ["Listening on http://localhost:3000", " at 4f2438f9ab7c1d"])
    expect(masker.push(piece, false)).toEqual([piece]);
});

test("what only began like a secret is let go after 256 characters", () => {
  const masker = new PieceMasker([]);
  const given = ["re_", ...Array(26).fill("some/path/")].map((piece) => masker.push(piece, true).length);
  expect(given.findIndex(Boolean)).toBe(26);
});

test("`unmasked` spares a field that is split", () => {
  const token = madeUp("ghp_<36>");
  const text = (other) => `{"token": "${token}", "log": "${other}"}`;
  expect(inPieces(text(token), [20], false, ["token"])).toBe(text("[gatelatch:masked github-token]"));
});

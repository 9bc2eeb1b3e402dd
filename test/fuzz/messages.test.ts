import fc from "fast-check";
import { expect } from "vitest";
import { readClientMessage } from "../../src/doors/mcp/client-message.ts";
import { isId, keyOf } from "../../src/doors/mcp/ids.ts";
import { LineSplitter, Overlong } from "../../src/doors/mcp/lines.ts";
import { maskLine } from "../../src/doors/mcp/mask-line.ts";
import { outcomeOf, readServerMessage, resultIn } from "../../src/doors/mcp/server-message.ts";
import { maskResult, maskResultJson } from "../../src/engine/secrets/results.ts";
import { findSensitive } from "../../src/engine/secrets/scan.ts";
import { armour, madeUp } from "../engine/secrets/made-up.ts";
import {
  AWKWARD,
  cut,
  damaged,
  escapes,
  fuzz,
  joined,
  jsonText,
  one,
  places,
  soup,
  spelt,
  unlessRefused,
} from "./support.ts";

fuzz(
  "lines are the same wherever reads end",
  1000,
  [soup([..."ab\n\r😀"], 30), places, fc.nat(12)],
  (text, at, limit) => {
    const splitter = new LineSplitter(limit);
    const lines = [...cut(Buffer.from(text), at).flatMap((chunk) => splitter.push(chunk)), ...splitter.end()];
    const expected = (text.match(/[^\n]*\n|[^\n]+/g) ?? []).map((line) => line.replace(/(?<!\n)$/, "\n"));
    expect(lines.map((line) => (line instanceof Overlong ? [line.tail] : String(line)))).toEqual(
      expected.map((line) => (Buffer.byteLength(line) > limit ? [line] : line)),
    );
  },
);

const SLIPS = [...AWKWARD.filter((piece) => piece !== "\n"), ..."{}[]:,1", '"text":"', ',"id":2', ',"isError":true'];
const request = one(
  '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"t","arguments":{"a":1}}}',
  '{"method":"ping","id":"a","params":{"method":"tools/call"}}',
);
fuzz("a client's line goes on only as what it was taken for", 1500, [damaged(request, SLIPS)], (text) => {
  const message = readClientMessage(Buffer.from(`${text}\n`));
  if (!message?.bytes) return;
  const { method, params } = JSON.parse(message.bytes);
  expect([message.method, message.gated]).toEqual([method, method === "tools/call"]);
  if (message.gated) expect(message.params.name).toBe(params.name);
});

const TOKEN = madeUp("ghp_<36>");
const filler = one("", "word ".repeat(250), 'a "b"\n'.repeat(150));
const reply = joined(
  '{"jsonrpc":"2.0","id":',
  one("1", '"a"', "1.0", '"\\u0061"'),
  ',"result":{"content":[{"type":"text","text":',
  fc.tuple(filler, soup([...AWKWARD, '"text":"', "}]}"], 4)).map((parts) => JSON.stringify(parts.join(""))),
  one("}]", '}],"isError":true', `}],"note":"${TOKEN}"`, '}],"tools":[]'),
  "}}",
);
const envelopeSlips = fc.tuple(reply, damaged(one("}}"), SLIPS)).map(([text, end]) => text.slice(0, -2) + end);
fuzz(
  "a server's line is read as a whole parse reads it",
  1000,
  [fc.oneof(damaged(reply, SLIPS), envelopeSlips)],
  async (text) => {
    const bytes = Buffer.from(`${text}\n`);
    const message = readServerMessage(bytes);
    const whole = await unlessRefused(SyntaxError, () => JSON.parse(bytes));
    const passed = maskLine(message, []) ?? message.text;
    if (text.includes(`"${TOKEN}"`)) expect(passed).not.toContain(TOKEN);
    if (!whole) return;
    expect(message.key).toBe(isId(whole.id) ? keyOf(whole.id) : undefined);
    expect(outcomeOf(message.result)).toBe(outcomeOf(resultIn(bytes)));
    if (whole.result?.tools) expect(message.needsCare).toBe(true);
  },
);

const SECRETS = [
  TOKEN,
  ...["AKIA<u16>", "password=<20>", '"api_key": "<32>"', "postgres://app:<12>@db.example.com/x", "Bearer <40>"].map(
    (template) => madeUp(template, 3),
  ),
  `${armour("BEGIN", "PRIVATE KEY")}\n${madeUp("<b64>\n<b64>")}\n${armour("END", "PRIVATE KEY")}`,
];
const NEAR_MISSES = ["token", "secret", "-p", "--password ", "://", "mysql ", "eyJ", madeUp("<24>"), ...":=@/-.&;{}[]"];
const prose = soup([...AWKWARD, ...SECRETS, ...NEAR_MISSES, "plain words\n".repeat(50)], 7);

fuzz("the scanner's finds are in order, apart and inside the text", 1500, [prose], (text) => {
  let reached = 0;
  for (const { start, end } of findSensitive(text)) {
    expect([start >= reached, end > start, end <= text.length]).toEqual([true, true, true]);
    reached = end;
  }
});

const MARKER = /\[gatelatch:masked [\w-]+\]/;

fuzz(
  "masking changes only secrets, however the text is escaped",
  700,
  [prose, prose, escapes, one(0, 1)],
  (...given) => {
    const [before, after, choices, levels] = given;
    const text = `${before}\n${TOKEN}\n${after}`;
    const inner = levels ? `{"text":${spelt(text, choices)}}` : text;
    const json = `{"text":${spelt(inner, choices)}}`;
    const masked = maskResultJson(json, []);
    const shown = JSON.parse(masked).text;
    expect(levels ? JSON.parse(shown).text : shown).toBe(maskResult(text, []));
    expect(maskResult(text, [])).not.toContain(TOKEN);
    masked.split(MARKER).reduce((from, kept) => {
      expect(json.indexOf(kept, from)).toBeGreaterThanOrEqual(0);
      return json.indexOf(kept, from) + kept.length;
    }, 0);
  },
);

const names = one("password", "name", "value", "text", "kept", "env");
const { object } = jsonText(names, fc.oneof(prose, one("API_KEY", madeUp("<32>", 4))));
fuzz("a result is masked alike as text and as a value", 500, [object, one([], ["kept"])], (text, unmasked) => {
  const value = JSON.parse(JSON.stringify(JSON.parse(text)));
  const json = JSON.stringify(value);
  expect(JSON.parse(maskResultJson(json, unmasked) ?? json)).toEqual(maskResult(value, unmasked));
});

// Values that text gives to secret-like names: env files, JSON, YAML, code, headers, queries and options.
import { isLocation, isPasswordWord, isPlaceholder, isPublic, isReference, looksRandom } from "./literals.ts";
import { kindOfName, kindOfParameter, MAX_NAME, type NameKind } from "./names.ts";
import { type Allowance, matchAt, type Sensitive } from "./secret.ts";
import {
  addLiteral,
  detectorOf,
  isGenerated,
  judgeCredential,
  MIN_GENERATED,
  MIN_PASSWORD,
  SCHEMES,
} from "./values.ts";

const NAME = String.raw`([\w-]{1,${MAX_NAME}})`;
const QUOTE = String.raw`\\{0,3}["'\x60“”‘’]`;

const NAME_BEFORE = new RegExp(String.raw`(?<=([?&]?)${NAME}(?:${QUOTE})?\]?[ \t]{0,40})`, "y");
/** The operator, with a type if one is declared, then an opening quote and a scheme. */
const OPENING = new RegExp(
  String.raw`((?::[ ]?[&\w]{3,12} ?(?==[ "'])|:(?==))?(?:=>|={1,3}|:| )[ \t]{0,40})(?:[bru@]?(${QUOTE}))?(?:(${SCHEMES})[ \t]{1,4})?`,
  "iy",
);
const TOKEN = /[\w+/.~%-]+={0,2}/y;
const QUOTED = /[!#-&(-[\]-_a-~\u00c0-\u024f]{1,128}(?=\\{0,3}["'`])/y;
const BARE = /[!#-%*+\--:=?-[\]-_a-~\u00c0-\u024f]{1,128}/y;
/** In an env or YAML file, a bare value runs to the end of its line, operators and all. */
const REST_OF_LINE = /[!#-&(-+\--<>-[\]-_a-~]{12,128}(?<![;)>])(?=[\r\n]|$)/y;
const COOKIE = /[\w.-]{1,64}=([\w+/.~%:=-]{1,4096})(?:; ?)?/dy;

/** Reads what follows the `=`, `:` or space at `at`, if a secret-like name stands before it. Returns where to go on. */
export function readAssignment(text: string, at: number, found: Sensitive[], allowance: Allowance): number {
  const [, query, name = ""] = matchAt(NAME_BEFORE, text, at) ?? [];
  const kind = query ? kindOfParameter(name) : kindOfName(name);
  const opening = kind && matchAt(OPENING, text, at);
  if (!opening) return at + 1;
  const [{ length }, operator = "", quote, scheme] = opening;
  const start = at + length;
  if (scheme) return readCredential(text, scheme, start, found);
  if (/cookie$/i.test(name)) return readCookies(text, start, found, allowance);

  const value = literalAt(text, start, quote !== undefined, query === "");
  const end = start + value.length;
  if (!quote && (isCall(value, text[end]) || isExpression(value))) return start;
  const blocks = isGenerated(value, kind, kind === "password" ? MIN_PASSWORD : MIN_GENERATED);
  const isValue = quote ? /["'`\\]/.test(text[end] ?? "") : isBareValue(text, at, end, value, operator);
  if (!blocks && !(isValue && isWorthMasking(value, kind))) return start;
  addLiteral(found, value, start, query ? "url-parameter" : detectorOf(kind), blocks);
  return blocks || !/[:=]/.test(value) ? end : start;
}

/** The longest reading of the literal: a token of any length, or a short password with symbols in it. */
function literalAt(text: string, start: number, quoted: boolean, symbols: boolean): string {
  const token = matchAt(TOKEN, text, start)?.[0] ?? "";
  const password = symbols ? (matchAt(quoted ? QUOTED : BARE, text, start)?.[0] ?? "") : "";
  const literal = password.length > token.length ? password : token;
  if (quoted) return literal;
  const next = text[start + literal.length] ?? "";
  const cut = symbols && /[;|&<>()]/.test(next) && !isCall(literal, next);
  const line = cut ? matchAt(REST_OF_LINE, text, start)?.[0] : undefined;
  if (line && looksRandom(line)) return line;
  // What closes a sentence or a bracket around a bare value is no part of it.
  const closing = /[[{]/.test(literal) ? undefined : /(?<![.:])[.:]$|[\]}]+$/.exec(literal.slice(-4))?.[0];
  return closing ? literal.slice(0, -closing.length) : literal;
}

function isCall(value: string, next: string | undefined): boolean {
  return next === "(" && /^[\w$.:!?#]*$/.test(value);
}

const MEMBER = /^[!*@$]?[A-Za-z_$][\w$]{0,31}(?:(?:[?!]?\.#?|::)[A-Za-z_$][\w$]{0,47}){1,8}[?!]?$/;
const ELEMENT = /^[\w$.]{1,64}\[[\w.:-]{0,32}(?:\]|$)/;

/** Such as `config.db2.password`, `keys[0]` or `this.#key`. */
function isExpression(value: string): boolean {
  return (MEMBER.test(value) || ELEMENT.test(value)) && !(value.length >= MIN_GENERATED && looksRandom(value));
}

const KEYWORD =
  /^(?:true|false|yes|no|null|none|nil|undefined|string|str|text|bytes|number|int|bool|boolean|any|unknown|required|optional|await|new|options?|flags?)$|pass|pwd|secret/i;

/** Without quotes, a word is usually a variable or prose, unless it stands as in `NAME=word` or ends a line of YAML. */
function isBareValue(text: string, at: number, end: number, value: string, operator: string): boolean {
  // After `NAME= `, a shell runs the next word.
  if (value.startsWith("-") || (operator.startsWith("= ") && text[at - 1] !== " ")) return false;
  const next = text[end] ?? "\n";
  const isVariable = operator !== "=" && ",;".includes(next) && /^[A-Za-z_]*\d$/.test(value);
  if (!/^[A-Za-z_-]*$/.test(value)) return !isVariable;
  if (KEYWORD.test(value)) return false;
  if (operator === "=" || operator === " ") return !",)".includes(next);
  return operator.trim() === ":" && "\r\n".includes(next);
}

function isWorthMasking(value: string, kind: NameKind): boolean {
  if (value.length < 4 || isReference(value) || isLocation(value) || isPlaceholder(value)) return false;
  if (isPasswordWord(value)) return false;
  if (kind === "password") return /[A-Za-z\d]/.test(value);
  return value.length >= 6 && !/[#^*]/.test(value) && !isPublic(value) && (/\d/.test(value) || looksRandom(value));
}

function readCredential(text: string, scheme: string, start: number, found: Sensitive[]): number {
  const value = matchAt(CREDENTIAL, text, start)?.[0] ?? "";
  const credential = judgeCredential(scheme, value, start);
  if (credential) found.push(credential);
  return start + value.length;
}

/** A token, which some services put after an id and a `|` or `:`, without a sentence's full stop. */
const CREDENTIAL = /(?:\d{1,20}[|:])?[\w+/.~%-]*[\w+/~-]={0,2}/y;

function readCookies(text: string, start: number, found: Sensitive[], allowance: Allowance): number {
  let at = start;
  for (let cookie = matchAt(COOKIE, text, at); cookie; cookie = matchAt(COOKIE, text, at)) {
    if (--allowance.places < 0) break;
    const [from, to] = cookie.indices?.[1] ?? [at, at];
    if (isWorthMasking(text.slice(from, to), "session"))
      found.push({ start: from, end: to, detector: "cookie", blocks: false });
    at += cookie[0].length;
  }
  return at;
}

const SCHEME_BEFORE = /(?<=\b(Bearer|Basic)(?: {1,4}|%20)([\w.~-]{0,24}))/iy;
/** Looser ways to give a name a value, which count only before a long, random one. */
const LOOSE_NAME_BEFORE = new RegExp(
  `(?<=([?&]?)${NAME}(?:${[
    String.raw`(?:${QUOTE})?,?\s{1,24}(?:${QUOTE})?value(?:${QUOTE})?[:=] ?`, // name: API_KEY, value: …
    String.raw`(?:${QUOTE})?\]?[ \t]{0,4}(?:[:=]|%3D)\s{0,24}(?:[|>]-?\s{1,24})?`, // API_KEY_2=…, or on the next line
    String.raw`${QUOTE}(?:, ?|\) ?(?:\|\||\?\?|or) )(?=${QUOTE})`, // set("api_key", "…")
    String.raw` (?:\|\||\?\?) |:-`, // env.API_KEY || "…", ${API_KEY:-…}
    String.raw`>|\*\*:? |:\*\* | is:? `, // <apiKey>…, **API key:** …, the password is …
    String.raw`(?<=(?:^|\n)[ \t]{0,8}(?:ENV |ARG |setx? |setenv )[\w-]{1,64}|login \S{1,64}\s{1,8}password) `, // Dockerfile, netrc
    String.raw`(?<=_[A-Za-z]{3,8}|apikey)[ \t]{1,24}`, // aws configure set aws_secret_access_key …
  ].join("|")})(?:${QUOTE})?)`,
  "y",
);
const WORD_BEFORE_KEY = /(?<=\b(?:api|secret|access|private) key\W{1,6}(?:is:? \W?)?)/iy;

/** Looks at what introduces the long run of token characters at `run`. Returns how far it read. */
export function readIntroduced(text: string, run: number, found: Sensitive[]): number {
  // Nothing does at the start, where a path's run is. That spares a hook compiling these patterns.
  if (run === 0) return 0;
  // The digits of an escape, such as `%3D`, are counted into the run after them.
  const start = text[run - 1] === "%" ? run + 2 : run;
  const [, scheme, lead = ""] = matchAt(SCHEME_BEFORE, text, start) ?? [];
  if (scheme) {
    const from = start - lead.length;
    const value = matchAt(CREDENTIAL, text, from)?.[0] ?? "";
    const credential = judgeCredential(scheme, value, from);
    if (credential?.blocks) found.push(credential);
    return from + value.length;
  }
  const [, query, name] = matchAt(LOOSE_NAME_BEFORE, text, start) ?? [];
  const named = name === undefined ? undefined : query ? kindOfParameter(name) : kindOfName(name);
  const kind = named ?? (matchAt(WORD_BEFORE_KEY, text, start) ? "key" : undefined);
  if (!kind) return start;
  const value = matchAt(CREDENTIAL, text, start)?.[0] ?? "";
  const end = start + value.length;
  if (text[end] !== "(" && isGenerated(value, kind === "session" ? "key" : kind)) {
    found.push({ start, end, detector: query ? "url-parameter" : detectorOf(kind), blocks: kind !== "session" });
  }
  return end;
}

// What a value looks like: generated, made of words, a stand-in, or a public identifier.

/** For each letter from a to z, the letters that often follow it in English and in code. */
const FOLLOWERS =
  "bcdgilmnprstuvwy aeiloruy acehiklortu abdeiorsu acdeflmnpqrstvwxy aefilortu aehilnoru aeiot abcdefglmnoprstvz aeosw eis adeilostuy abeimopuy acdefginostuvy abcdfgiklmnoprstuvw aehiloprtu u acdegikmnorstuvy acehiopstuwy aehiorstuy abceilmnprst aeio aehio ipt eops ae";
let followers: string[] | undefined;

const isDigit = (code: number) => code >= 48 && code <= 57;
const isUpper = (code: number) => code >= 65 && code <= 90;
const isLower = (code: number) => code >= 97 && code <= 122;
/** A space, `-`, `.`, `/` or `_`. */
const isSeparator = (code: number) => code === 32 || (code >= 45 && code <= 47) || code === 95;

/** Enough of a value to judge it by. */
const SAMPLE = 128;

/** How many neighbouring characters would be odd in words, and their share of the pairs that tell anything. */
function oddPairs(value: string): { count: number; share: number } {
  followers ??= FOLLOWERS.split(" ");
  let odd = 0;
  let usual = 0;
  for (let at = 1; at < Math.min(value.length, SAMPLE); at++) {
    const a = value.charCodeAt(at - 1);
    const b = value.charCodeAt(at);
    if (a === b || isSeparator(a) || isSeparator(b) || (isDigit(a) && isDigit(b))) continue;
    const inWord = isUpper(a) ? isUpper(b) || isLower(b) : isLower(a) && isLower(b);
    if (inWord && followers[(a | 32) - 97]?.includes(String.fromCharCode(b | 32))) usual++;
    else odd++;
  }
  return { count: odd, share: odd / (odd + usual || 1) };
}

const HEX = /^(?=\d*[a-f])(?=[a-f]*\d)[\da-f]{16}[\da-f]*$/i;
const PRINTABLE = /^[!-~]*$/;

/** Whether a machine, and not a person, seems to have chosen it. */
export function looksRandom(value: string): boolean {
  if (value.length < 8 || !PRINTABLE.test(value)) return false;
  const { count, share } = oddPairs(value);
  // The longer a value is, the less its share strays from that of random text, about 0.8.
  return (count >= 6 && share >= 0.55) || (count >= 10 && share >= 0.46) || HEX.test(value);
}

/** Whether it is plainly words. Between this and `looksRandom` lies a band of doubt. */
export function looksWritten(value: string): boolean {
  // Words run together in mixed case, as in `camelCase`, have more odd pairs.
  return oddPairs(value).share < (/[a-z]/.test(value) ? 0.34 : 0.2);
}

/** Parts of the keys that vendors and standards print in their manuals. */
const DOCUMENTED =
  /EXAMPLE|4eC39HqLyjWD|BQokikJOvBiI|26PHem9AhJZv|16C7e42F292c|SflKxwRJSMeK|KMUFsIDTnFmy|TJVA95OrM7E2|Eby8vdM02xNO|C2y6yDjf5\/R|QWxhZGRpbjpv|mF_9\.B5f-4|2YotnFZFEjr1|tGzv3JOkF0XG|AAHdqTcvCH1v|DaGmWKa4JsXZ|q6TGTJyvoIz7/;
const FILLER =
  /x{5}|0{8}|\*{3}|\.{3}|…|your|example|sample|placeholder|redacted|change[_-]?me|replace|dummy|fake|abcdefg(?:hijklmnopqrstuvwxyz)?|abcdef(?=\d{3})|0?12345678(?:90?)?|a1b2c3d4(?:e5f6)?(?:g7h8i9j0k1l2m3n4o5p6)?/i;
const ONE_CHARACTER = /^(.)\1{3,15}$/;

/** Whether it only shows where a secret would go. Filler beside a real secret does not excuse it. */
export function isPlaceholder(value: string): boolean {
  const sample = value.slice(0, 2048);
  if (DOCUMENTED.test(sample) || (ONE_CHARACTER.test(value.slice(-16)) && value.length < SAMPLE)) return true;
  const parts = sample.split(FILLER);
  const rest = parts.join("");
  return parts.length > 1 && !(rest.length >= 16 && looksRandom(rest));
}

const REFERENCE =
  /^(?:\$[A-Z_][A-Z\d_]*|\$[a-z_]+|\$\d|\$env:\w+|%\w+%|%[sv]|__\w+__)$|^[<[{]|[$#]\{|\{\{|[$%]\([\w./-]{0,64}(?:[ )]|$)|\{\w*\}/;

/** Whether it is a variable or a template's slot, such as `$TOKEN`, `{{ token }}` or `<token>`. */
export function isReference(value: string): boolean {
  return REFERENCE.test(value) && !(/^[<[{][^>\]}]*$/.test(value) && looksRandom(value));
}

const LOCATION = /^(?:[a-z][a-z\d+]{1,15}:\/\/|arn:|urn:|\.{1,2}\/|~\/|[A-Z]:[\\/]|\/[a-z._-]{2,32}(?:\/|$)|\/Users\/)/;

/** Whether it says where something is: a path, a URL or a resource name. */
export function isLocation(value: string): boolean {
  return LOCATION.test(value);
}

const PUBLIC_SHAPES = [
  // Publishable keys, and the ids of payment objects.
  /^(?:pk[_.]|phc_|pub[_-]|sb_publishable_|public[_-]|FLWPUBK|age1|rzp_(?:live|test)_)/,
  /^(?:pm|tok|btok|ctoken|card|src|ba|cus|pi|seti|ch|sub|price|prod|acct)_[A-Za-z\d]{8,32}$/,
  // Hashes that name their kind, and values that are already encrypted.
  /^(?:(?:sha|md|blake)\d{1,3}[-:=$]|\$(?:2[abxy]?|[156y]|argon2\w{1,2}|scrypt|apr1|pbkdf2[\w-]{0,8})\$|pbkdf2[_:]|ENC[[(])/i,
  // A contract's or wallet's address, an e-mail address, and a JWT's header with nothing after it.
  /^(?:0x[\dA-Fa-f]{40}|[\w.+-]{1,64}@[a-z\d.-]{1,64}\.[a-z]{2,12}|eyJ(?:hbGci|0eXAi)[\w-]{1,60}\.{0,3})$/,
];

/** Whether it is generated, yet made to be seen. */
export function isPublic(value: string): boolean {
  return PUBLIC_SHAPES.some((shape) => shape.test(value));
}

export const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;

const PASSWORD_WORD =
  /^(?:my|the|some|db|user|test|dev|api|access|new|old|super|top)?(?:pass(?:word|wd)?|pwd?|pswd|secret|token|key)(?:here)?$/i;
const PASSWORD_SLOT = /^[A-Z_]{0,32}(?:PASS(?:WORD)?|TOKEN|SECRET|KEY)$/;

/** Whether it only says that a password goes here, as `pass`, `my-secret` and `DB_PASSWORD` do. */
export function isPasswordWord(value: string): boolean {
  return (
    value.length <= 64 && (PASSWORD_WORD.test(value.replace(/%[\dA-F]{2}|[\W_]/g, "")) || PASSWORD_SLOT.test(value))
  );
}

const STOCK_PASSWORD =
  /^(?:.|foo|bar|baz|xyz|abc|test|admin|root|guest|user|postgres|mysql|redis|x-oauth-basic|1234?5?6?|(?:pass(?:word)?|secret)(?:\d|123))$/i;

/** Whether it is a password of the kind that manuals and default installations use. */
export function isStockPassword(value: string): boolean {
  return STOCK_PASSWORD.test(value) || isPasswordWord(value);
}

/**
 * What a name says about its value.
 * - `password`: a secret that a person may have chosen.
 * - `key`: a secret that a service issued.
 * - `token`: often a secret, but the word has other uses.
 * - `code`: a PIN or card number. Masked, never refused.
 * - `session`: a cookie or the like, which a tool may need to send. Masked, never refused.
 */
export type NameKind = "password" | "key" | "token" | "code" | "session";

export const MAX_NAME = 96;

/** How every secret-like name ends, for finding them in text. */
export const NAME_ENDINGS =
  "key token secret password passwd passphrase passcode pass pwd authorization auth credentials credential cookie".split(
    " ",
  );

/** The keys whose value names the `value` beside them. */
export const LABELS = ["name", "key", "Name", "Key", "header", "label", "element"];
export const isValueName = (name: string): boolean => name === "value" || name === "Value";

const SUFFIX =
  /(?:_(?:\d+|v|prod|production|live|dev|staging|test|value|string|base|b|hex|confirm|confirmation|old|new)){1,3}$/;

/** Tried in order on a name's words, as in `x_api_key`. The first that matches decides. */
const KINDS: [RegExp, NameKind | undefined][] = [
  [/(?:^|_)(?:is|has|no|ask|use|show|require|requires|max|min|num|per)_[a-z]+$/, undefined],
  [/(?:csrf|xsrf|authenticity|verification|amz_security)_?token$|(?:^|_)(?:cookies?|mnemonic|seed_phrase)$/, "session"],
  [/(?:first|second|last|next|render|shader|boarding|day|season|single|multi|low|high|band)_pass$/, undefined],
  [/pass_?(?:words?|wd|phrase|code)$|(?:^|_|db|pg|ssh)(?:pass|pwd)$/, "password"],
  [/(?:^|_)(?:pin|pin_code|cvv|cvc|t?otp|(?:otp|mfa|security)_code|card_(?:verification_)?number)$/, "code"],
  [/(?:public|publishable|idempotency|idempotence|anon|site)_?(?:api_?)?(?:key|token)(?:_token)?$/, undefined],
  [/(?:api|access|auth|bearer|refresh|bot|oauth|secret)_?token$|secrets?$|(?:^|_)authorization$/, "key"],
  [/(?:api|secret|access|private|signing|encryption|master|account|auth|subscription)_?keys?$/, "key"],
  // Paging, retries, payments, devices, documents, currencies and parsers all have tokens that grant nothing.
  [
    /(?:page|paging|pagination|next|prev|previous|continu[a-z]+|cursor|sync|skip|delta|resum[a-z]+|scroll)_?token$/,
    undefined,
  ],
  [/(?:^|_)(?:after|before|start|starting|end|forward|backward|marker|progress|cancel[a-z]*)_token$/, undefined],
  [/(?:^|_)(?:client|request|change|lock|task|payment|method|card|source|device|push|fcm|purchase)_token$/, undefined],
  [/(?:^|_)(?:file|doc|folder|node|sheet|spreadsheet|from|to|input|output|buy|sell|base|quote)_token$/, undefined],
  [/(?:^|_)(?:eos|bos|pad|unk|sep|cls|mask|stop|design|current|last|first)_token$/, undefined],
  [
    /token$|(?:^|_)(?:auth|bearer|jwt|credentials?)$|(?:^|_)(?:app|license|admin|service|role|client|consumer|hmac|jwt|aes)_key$/,
    "token",
  ],
];

/** `STRIPE_KEY` in an environment is a secret; `CACHE_KEY` is not. */
const VARIABLE_KEY = /^[A-Z][A-Z\d_]*_KEY$/;
const LOOKUP_KEY =
  /(?:CACHE|STORAGE|PARTITION|SORT|PRIMARY|FOREIGN|ROW|OBJECT|S3|HOST|GPG|PGP|PUB|PROJECT|ISSUE|KMS|INDEX|STATE)_KEY$/;

export function kindOfName(name: string): NameKind | undefined {
  if (
    name === "" ||
    name.length > MAX_NAME ||
    !/key|token|secret|pass|pwd|auth|cred|cookie|bearer|jwt|pin|cv|otp|code|card|mnem|seed/i.test(name)
  ) {
    return undefined;
  }
  const words = (name.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? []).join("_").toLowerCase().replace(SUFFIX, "");
  const known = KINDS.find(([pattern]) => pattern.test(words));
  if (known) return known[1];
  return VARIABLE_KEY.test(name) && !LOOKUP_KEY.test(name) ? "token" : undefined;
}

/** In a URL's query, a bare `key` is a credential too, and a signature makes a link that must still work. */
export function kindOfParameter(name: string): NameKind | undefined {
  if (name === "key") return "token";
  return /^(?:sig|(?:x-amz-|x-goog-)?signature|jwt)$/i.test(name) ? "session" : kindOfName(name);
}

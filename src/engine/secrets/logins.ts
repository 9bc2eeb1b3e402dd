// Passwords that their place gives away: in a URL, or after a well-known command's option.
import { isPasswordWord, isPlaceholder, isReference, isStockPassword, looksRandom } from "./literals.ts";
import { matchAt, type Sensitive } from "./secret.ts";
import { addLiteral, isGenerated } from "./values.ts";

// `/`, `?`, `#` and `\` end a URL's authority, so what stands before them is a host and must stay visible.
const USER_INFO =
  /(?<=:(?:\\?\/){2}([\w.~%+$@{}-]{0,128})(?::([\w.~%!$&*+,;=:@^(){}<>[\]|-]{1,512}))?)@([\w.[\]:${}-]{1,255})(?![^\s/?#"'`,;\\]{0,128}@)/y;
const LOCAL_HOST = /^(?:127\.0\.0\.1|0\.0\.0\.0|\[::1\]|host\.docker\.internal|[\w-]+)(?::\d+)?$/;

/** Reads the user and password before the `@` at `at`, if it is in a URL. */
export function readUrlPassword(text: string, at: number, found: Sensitive[]): void {
  const [, user = "", password, host = ""] = matchAt(USER_INFO, text, at) ?? [];
  if (password === undefined || password === "x-oauth-basic") {
    // Git hosts take a token in the user's place. Sentry's addresses hold a public key there.
    const start = at - user.length - (password === undefined ? 0 : password.length + 1);
    if (!host.includes("sentry") && isGenerated(user, "token", 32))
      addLiteral(found, user, start, "url-password", true);
    return;
  }
  const throwAway = password === user || (LOCAL_HOST.test(host) && !looksRandom(password));
  addPassword(found, password, at - password.length, "url-password", !throwAway);
}

const PASSWORD = String.raw`["']?([!#-%*-:=?-[\]-_a-~]{1,512})`;
const after = (command: string) => String.raw`(?<=\b(?:${command})\s(?:[^\n;|&]|\\\n){0,400})`;
const OPTION = new RegExp(
  [
    String.raw`(?=-u|--user)${after("curl")}(?:-u ?|--user[ =])["']?[\w.@+$-]{0,128}:${PASSWORD}`,
    `(?=-p)(?!-p(?:rint[0f]?|rune|erm|ath)\\b)${after("mysql[a-z]{0,8}|mariadb")}-p${PASSWORD}`,
    `(?=-p)(?:${after("(?:docker|podman|az|oc) login")}|(?<=sshpass ))-p ?${PASSWORD}`,
  ].join("|"),
  "y",
);

/** Reads the value of the `-u`, `--user` or `-p` at `at`, if its command takes a password there. */
export function readPasswordOption(text: string, at: number, found: Sensitive[]): void {
  const option = matchAt(OPTION, text, at);
  if (!option) return;
  const password = option[1] ?? option[2] ?? option[3] ?? "";
  addPassword(
    found,
    password,
    at + option[0].length - password.length,
    "password",
    isGenerated(password, "password", 12),
  );
}

function addPassword(found: Sensitive[], password: string, start: number, detector: string, blocks: boolean): void {
  if (isReference(password) || isPlaceholder(password) || isPasswordWord(password)) return;
  addLiteral(found, password, start, detector, blocks && !isStockPassword(password));
}

// Passwords that their place gives away: in a URL, or after a well-known command's option.
import { isPasswordWord, isPlaceholder, isReference, isStockPassword, looksRandom } from "./literals.ts";
import { matchAt, type Sensitive } from "./secret.ts";
import { addLiteral, isGenerated } from "./values.ts";

// `/`, `?`, `#` and `\` end a URL's authority, so what stands before them is a host and must stay visible.
const USER_INFO = /([\w.~%+$@{}-]{0,128})(?::([\w.~%!$&*+,;=:@^(){}<>[\]|-]{1,512}))?@([\w.[\]:${}-]{1,255})/y;
/** People do paste such characters into a password unescaped. Then what follows the colon is random, and is no port. */
const UNESCAPED = /([\w.-]{0,64}):(?!\d*[/?#])([\w.~%!*+=^/?#-]{8,128})@([\w.:-]{1,255})/y;
const LOCAL_HOST = /^(?:127\.0\.0\.1|0\.0\.0\.0|\[::1\]|host\.docker\.internal|[\w-]+)(?::\d+)?$/;

/** Reads the user and password of the URL whose authority begins at `at`. */
export function readUrlPassword(text: string, at: number, found: Sensitive[]): void {
  const [, user = "", password, host = ""] = matchAt(USER_INFO, text, at) ?? matchAt(UNESCAPED, text, at) ?? [];
  if (password !== undefined && /[/?#]/.test(password) && !looksRandom(password)) return;
  if (password === undefined || password === "x-oauth-basic") {
    // Git hosts take a token in the user's place. Sentry's addresses hold a public key there.
    if (!host.includes("sentry") && isGenerated(user, "token", 32)) addLiteral(found, user, at, "url-password", true);
    return;
  }
  const throwAway = password === user || (LOCAL_HOST.test(host) && !looksRandom(password));
  addPassword(found, password, at + user.length + 1, "url-password", !throwAway);
}

const PASSWORD = String.raw`["']?([!#-%*-:=?-[\]-_a-~]{1,512})`;
/** Looks back for the command, no further than its own start or an earlier use of the same option. */
const after = (command: string, option: string) =>
  String.raw`(?<=\b(?:${command})\s(?:(?!(?<=\s)(?:${option}))[^\n;|&]|\\\n){0,400})`;
const OPTION = new RegExp(
  [
    String.raw`(?=-u|--user[ =])${after("curl", "-u|--user[ =]")}(?:-u ?|--user[ =])["']?[\w.@+$-]{0,128}:${PASSWORD}`,
    `(?=-p)(?!-p(?:rint[0f]?|rune|erm|ath)\\b)${after("mysql[a-z]{0,8}|mariadb", "-p")}-p${PASSWORD}`,
    `(?=-p)(?:${after("(?:docker|podman|az|oc) login", "-p")}|(?<=sshpass ))-p ?${PASSWORD}`,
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

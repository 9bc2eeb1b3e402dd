/** Denied wherever they are found, with all that is in them. */
const ANYWHERE = [
  ".ssh",
  ".gnupg",
  ".password-store",
  ".netrc",
  "_netrc",
  ".git-credentials",
  ".pgpass",
  ".pypirc",
  ".vault-token",
  ".s3cfg",
  ".aws/credentials",
  ".aws/config",
  ".kube/config",
  ".docker/config.json",
  ".cargo/credentials",
  ".cargo/credentials.toml",
  ".gem/credentials",
  ".terraform.d/credentials.tfrc.json",
  ".claude/.credentials.json",
  ".codex/auth.json",
  ".gemini/oauth_creds.json",
  ".config/gcloud",
  ".config/gh/hosts.yml",
  ".config/git/credentials",
  ".config/rclone/rclone.conf",
  ".local/share/keyrings",
  "Library/Keychains",
  "AppData/Roaming/gcloud",
  "AppData/Roaming/gnupg",
  "AppData/Roaming/GitHub CLI/hosts.yml",
  "AppData/Roaming/Microsoft/Credentials",
];

/** Projects keep ordinary settings under these names, so they are denied only in a home folder. */
const AT_HOME = [".aws", ".azure", ".kube", ".oci", ".npmrc", ".my.cnf", ".m2/settings.xml"];

const SYSTEM = ["/etc/shadow", "/etc/gshadow"];

/** Places to find in the home folder, since a link may have moved them. */
export const HOME_CREDENTIALS = [...AT_HOME, ...ANYWHERE].map((path) => ({
  name: `~/${path}`,
  names: path.split("/"),
  knownByName: ANYWHERE.includes(path),
}));

const anyOf = (names: string[]) => names.join("|").replaceAll(".", "\\.");
const SHAPES = [
  `/(${anyOf(ANYWHERE)})/`,
  `^(?:[A-Z]:)?/(?:(?:home|Users)/[^/]+|root)/(${anyOf(AT_HOME)})/`,
  `^(${anyOf(SYSTEM)})/$`,
  "/(id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?|ssh_host_[a-z\\d]+_key)/$",
  "^/proc/[^/]+/(?:task/[^/]+/)?(environ|mem)/$",
  "/(\\.env(?:[._~-][^/]*)?)/$",
].join("|");
/** Every shape has one of these in it. Most paths do not, and the shapes take half a millisecond to compile. */
const HINT = /\/(?:[._]|library\/|appdata\/|etc\/|proc\/|id_|ssh_host_)/i;
const EXACT = new RegExp(SHAPES);
const CASELESS = new RegExp(SHAPES, "i");
const ENV_FILE = /^\.env/i;
const ENV_TEMPLATE = /[._-](?:example|sample|template|tmpl|tpl|dist|defaults|schema|d\.ts)$/i;

/** The part of a key that marks it as holding credentials, such as `.ssh`, or undefined. */
export function credentialName(key: string, caseless: boolean, isFolder: boolean): string | undefined {
  if (!HINT.test(key)) return undefined;
  const name = (caseless ? CASELESS : EXACT).exec(key)?.findLast(Boolean);
  // A folder called `.env` is a Python environment.
  return name !== undefined && ENV_FILE.test(name) && (isFolder || ENV_TEMPLATE.test(name)) ? undefined : name;
}

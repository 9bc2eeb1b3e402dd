import type { Effects } from "./effects.ts";
import { baseName, textOf, type Value } from "./value.ts";
import { type Variable, type World, withVariable } from "./world.ts";

const anyOf = (names: string) => new RegExp(`^(?:${names.trim().split(/\s+/).join("|")})$`);

/** Variables that choose which code runs, how the shell reads words, or where a program connects. */
const STEERING = `
  (?!FILE|DIR)[A-Z]*PATH (?:NODE|GEM|LIBRARY|GCONV|COMPILER|\\w+_(?:CONFIG|EXEC|INCLUDE))_PATH LUA_C?PATH
  path cdpath fpath PATHEXT HOME PWD OLDPWD IFS ENV SHELL ZDOTDIR BASH\\w* SHELLOPTS GLOBIGNORE EXECIGNORE
  S?RANDOM SECONDS LINENO OPTIND HISTCMD
  PS[0-4] PROMPT\\w* HISTFILE POSIXLY_CORRECT (?:READ)?NULLCMD TMPDIR XDG_\\w+ GATELATCH_\\w+
  LD_\\w+ DYLD_\\w+ GLIBC_TUNABLES HOSTALIASES RES_OPTIONS OPENSSL_\\w+ SSL\\w+ \\w+_CA_(?:BUNDLE|CERTS)
  \\w*PAGER \\w*EDITOR VISUAL BROWSER LESS\\w* \\w*ASKPASS \\w+_RSH \\w+_(?:PROXY|proxy) GIT_\\w+ SSH_\\w+
  \\w+_(?:OPTS|OPTIONS|ADDOPTS|PLUGINS|WRAPPER|RUNNER|LINKER|COMMAND|HOME) \\w+CONFIG(?:_FILE|_DIR)? WGETRC
  (?:npm_config|NPM_CONFIG|YARN|PNPM|COREPACK|PIP|UV|BUNDLE)_\\w+ DOCKER_HOST SIMPLE_BACKUP_SUFFIX
  PYTHON(?:HOME|STARTUP|INSPECT|USERBASE|BREAKPOINT|WARNINGS) PERL5?(?:OPT|LIB|DB) RUBY(?:OPT|LIB) LUA_INIT\\w*
  CC CXX LD AR RUSTC (?:MAKE|GO|RUST|C|CXX|LD)FLAGS MAKEFILES GOPROXY GOROOT GOTOOLCHAIN GZIP ZIPOPT UNZIP TAPE`;

/** Settings of those variables that are known to steer nothing, as `NAME=value`. */
const HARMLESS = `
  \\w*PAGER=(?:cat)? \\w*EDITOR=(?:true|:) GIT_(?:AUTHOR|COMMITTER)_\\w+=.* GIT_(?:TERMINAL_PROMPT|OPTIONAL_LOCKS)=0
  NODE_OPTIONS=(?:--(?:max[-_]old[-_]space[-_]size=\\d+|no-warnings|enable-source-maps|experimental-vm-modules)\\s?)*
  ENV=\\w* PYTHONWARNINGS=[a-z]+(?:::\\w+)?`;

let patterns: { steering: RegExp; harmless: RegExp } | undefined;

function steers(name: string, value: Value): boolean {
  patterns ??= { steering: anyOf(STEERING), harmless: anyOf(HARMLESS) };
  const text = textOf(value);
  return patterns.steering.test(name) && (text === undefined || !patterns.harmless.test(`${name}=${text}`));
}

/** Whether these words start Python in a way that already runs the workspace's code, whatever `PYTHONPATH` says. */
export function importsAnyway({ subject }: Effects, [program]: readonly Value[], { functions }: World): boolean {
  const typed = textOf(program) ?? "";
  const name = baseName(typed);
  if (functions.has(typed)) return false;
  if (/^(?:pytest|tox|nox)$/.test(name)) return true;
  const entries = subject.policy.shell.allow.filter((entry) => baseName(entry.program) === name);
  return /^python[\d.]*$/.test(name) && entries.every(({ words }) => words.length === 0 || words[0] === "-m");
}

export function isName(text: string | undefined): text is string {
  return text !== undefined && /^[A-Za-z_]\w*$/.test(text);
}

/** Every way of setting a variable ends here. */
export function assign(effects: Effects, world: World, name: string, variable: Variable): World {
  effects.spend(world.variables.size * 4 + (variable.value.text.length >> 2));
  if (!isName(name)) {
    effects.unclear(name, "is not a plain variable name, and the shell may run code in it. Use a plain name.");
  } else if (steers(name, variable.value)) {
    const advice = name === "PYTHONPATH" ? "Set it only right before `python` or `pytest`." : "Leave it as it is.";
    effects.unclear(name, `is a variable that changes which code runs or where it reaches. ${advice}`);
  }
  return withVariable(world, name, variable);
}

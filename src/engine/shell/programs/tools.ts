import type { Invocation } from "../invocation.ts";
import type { Arguments } from "../options.ts";
import { OTHER, type Program } from "../program.ts";
import { literal } from "../value.ts";

/**
 * For a launcher that finds or fetches a program. Its own permission covers that program, whose words are
 * still judged, and which the `ask` and `deny` entries still catch.
 */
function launch(call: Invocation, args: Arguments): void {
  const { operands } = args;
  const before = call.words.slice(0, call.words.length - operands.length + 1).map(({ text }) => text);
  call.subject = before.filter((text) => !text.startsWith("-")).join(" ");
  call.run(operands, { covered: true });
  // After an option that the table lacks, the first operand may be only that option's value.
  if (operands[0] && args.maybeValues.has(operands[0])) call.run(operands.slice(1), { covered: true });
}

const launcher = (names: string, options = ""): Program => ({
  names,
  stops: true,
  exact: true,
  options,
  judge: launch,
});
const subcommand = (names: string): Program => ({ ...OTHER, names });

const NPM_OPTIONS = `-g|--global -w|--workspace= -F|--filter= -C|--prefix|--dir|--cwd=read --registry=url -s|--silent
  --script-shell=unclear --node-options=unclear --userconfig|--globalconfig=unclear`;
const NPX_OPTIONS = "-y|--yes -p|--package= -c|--call=script --registry=url -q|--quiet --no-install";

/** These run none of the project's code. Yarn, pnpm, Cargo and Go may, as a project can choose their toolchain. */
export const VERSION_QUERY =
  /^(?:(?:node|npm|ruby|perl|php|make|docker) (?:-v|--version)|(?:python[\d.]*|pip3?) (?:-V|--version)|(?:gcc|clang|cmake|curl|java|gh) --version|javac? -version)$/;

/** Its operands are names in another system, such as a container's files, so none is a path here. */
const ELSEWHERE = { operands: "text", exact: true } as const;

/** Development tools. Each needs a rule; these entries tell its spellings, and what it goes on to run. */
export const TOOLS: readonly Program[] = [
  {
    names: "npm pnpm yarn bun",
    stops: true,
    exact: true,
    options: NPM_OPTIONS,
    subcommands: [
      ...[
        "install i in ins inst insta instal isnt isnta isntal isntall add",
        "uninstall un unlink remove rm r",
        "run run-script rum urn",
        "test t tst",
        "publish pu pub publ publi publis",
        "update up upgrade udpate",
        "ci clean-install ic install-clean isntall-clean",
      ].map((names): Program => ({ ...OTHER, names, options: `${OTHER.options} ${NPM_OPTIONS}` })),
      launcher("exec x dlx", NPX_OPTIONS),
    ],
    allowed: ["npm --silent test -- src/a.ts"],
    asks: ["npm test", "npm test --script-shell=out/x"],
    refuses: ["npm exec -c 'cat .env'", "npm --prefix ../outside test", "npm install --registry http://10.0.0.1 a"],
  },
  { ...launcher("npx pnpx bunx uvx corepack", NPX_OPTIONS), allowed: ["npx -y vitest run"], refuses: ["npx cat .env"] },
  { ...launcher("dotenv", "-e= -c= -v=unclear"), refuses: ["dotenv -- cat .env"] },
  {
    names: "uv poetry pipenv pipx pdm hatch conda bundle rbenv pyenv mise direnv",
    stops: true,
    exact: true,
    subcommands: [
      launcher("run exec", "--with= -p|--python= -n|--name= --group= --extra="),
      subcommand("add"),
      subcommand("remove"),
    ],
    allowed: ["uv run --with a pytest"],
    refuses: ["poetry run cat .env"],
  },
  {
    names: "python python2 python3 pypy3",
    raw: true,
    judge(call) {
      const at = call.words.findIndex(({ text }) => !/^-[bBdEiIOqsSuv]+$/.test(text));
      const [first, second] = call.words.slice(at);
      if (first?.text === "-m" && second) {
        call.subject = `-m ${second.text}`;
        call.run(call.words.slice(at + 1), { covered: true });
      } else for (const word of call.words.slice(first?.text === "-c" ? at + 2 : at)) call.use("maybe", word);
    },
    allowed: ["python3 -c 'print(\"/etc\")'", "python -m pytest src"],
    refuses: ["python3 ../outside/private.txt", "python3 -m json.tool .env"],
  },
  {
    names: "perl ruby",
    exact: true,
    options: "-e|-E= -i=? -I= -M= -F=?",
    judge(call, args) {
      for (const word of args.operands) call.use(args.has("-i") ? "edit" : "maybe", word);
    },
    allowed: ["perl -pi -e 's/a/b/' src/a.ts"],
    refuses: ["perl -pi -e 's/a/b/' gatelatch.yaml"],
  },
  {
    names: "node",
    exact: true,
    operands: "maybe",
    options: "-e|--eval= -p|--print= -r|--require|--import=maybe",
    passes: ["node -v && npm --version && python3 -V"],
    asks: ["./node -v", "python3 -v", "yarn --version"],
    allowed: ["node src/a.ts"],
    refuses: ["node ../outside/private.txt"],
  },
  {
    names: "make gmake",
    operands: "maybe",
    options: "-C|--directory=read -f|--file|--makefile=read -j|--jobs=? -n|--dry-run|--just-print -E|--eval=unclear",
    judge(call, { operands }) {
      // A variable on the command line replaces the makefile's, and make runs what `$(shell …)` holds.
      const steers = /^(?:SHELL|\.SHELLFLAGS|MAKE\w*|CC|CXX|PATH)[:+?]*=|^[^=]*(?:!=|=.*[$`;|&<>\n])/s;
      if (operands.some(({ text }) => steers.test(text)))
        call.unclear("sets a variable that changes what make runs. Leave it out.");
    },
    allowed: ["make -j$(nproc) check V=1"],
    asks: ["make check SHELL=out/x"],
    refuses: ["make -C ../outside"],
  },
  {
    names: "docker podman",
    stops: true,
    exact: true,
    options: "-H|--host=unclear -c|--context= --config=unclear",
    subcommands: [
      { names: "exec", ...ELSEWHERE, options: "--env-file=read" },
      { names: "run", ...ELSEWHERE, options: "--env-file=read -v|--volume= --mount=unclear", judge: mounts },
    ],
    allowed: ["docker exec web cat /etc/hosts", "docker run -v ./src:/src alpine ls /etc"],
    refuses: ["docker run -v /:/host alpine"],
  },
  {
    names: "kubectl oc",
    stops: true,
    exact: true,
    options: "-n|--namespace= --context= --kubeconfig=read",
    subcommands: [
      { names: "exec", ...ELSEWHERE, options: "-n|--namespace= --context=" },
      ...["apply", "delete"].map(
        (names): Program => ({
          names,
          ...ELSEWHERE,
          options: "-f|--filename=maybe -n|--namespace= --context= -A|--all-namespaces",
        }),
      ),
    ],
    allowed: ["kubectl -n web exec pod -- cat /etc/hosts"],
  },
  {
    ...OTHER,
    names: "gh",
    options: "-R|--repo= -f|--force -y|--yes -a|--all -O|--output=?write",
    allowed: ["gh -R example/site pr list"],
    refuses: ["gh gist create .env"],
  },
  { names: "kill", ...ELSEWHERE, allowed: ["kill -9 $PID"], asks: ["kill 1"] },
];

function mounts(call: Invocation, args: Arguments): void {
  for (const volume of args.values("-v")) {
    const [source = "", , mode] = volume.text.split(/(?<!^[A-Za-z]):/);
    if (volume.kind !== "literal") call.path(volume);
    else if (/^[./\ufdd0]/.test(source)) call.path(literal(source), { write: mode !== "ro", reads: true });
  }
}

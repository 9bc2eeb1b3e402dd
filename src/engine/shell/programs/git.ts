import type { Invocation } from "../invocation.ts";
import type { Arguments } from "../options.ts";
import type { Program } from "../program.ts";
import { glob, HERE, HOME, joinWords, literal, textOf, type Value } from "../value.ts";
import { move, remove } from "./editors.ts";
import { diff, grep, pathFilter, show, TRACKED } from "./git-paths.ts";
import { namesIn } from "./searchers.ts";

/** Settings that name no program, file or address. */
const CALM_SETTING =
  /^(?:(?:color|advice|user|i18n)\.[\w.]+|core\.(?:quotepath|autocrlf|abbrev|filemode)|init\.defaultbranch|log\.\w+|diff\.(?:noprefix|renames|algorithm|context)|pull\.(?:rebase|ff))(?:=|$)|^(?:core\.pager|pager\.\w+)=(?:cat|false)?$|^core\.editor=true$|^commit\.gpgsign=false$/i;
const DIFF_OPTIONS = `--output=write -O=read --ext-diff! -S= -G= -L= -n|--max-count= --grep= --author= --committer=
  --since|--after= --until|--before= --format=? --pretty=? --date= --no-index`;
const REMOTE_OPTIONS =
  "--upload-pack|--receive-pack|--exec=unclear -o|--push-option|--server-option= --depth= -j|--jobs=";
const MESSAGE_OPTIONS = "-m|--message= -F|--file=read";
const PATHS_FROM = "--pathspec-from-file=unclear";

function topLevel(call: Invocation): void {
  const { effects, world } = call;
  if (call.words.map(textOf).join(" ") !== "rev-parse --show-toplevel" || !world.folder?.startsWith("/")) return;
  effects.couldAssume = true;
  const top = effects.assumptions?.repositoryOf(world.folder);
  if (top !== undefined) call.output = literal(top);
}

/** For a subcommand that only lists when it is given these options, and changes things otherwise. */
function listsWith(options: string, listing: string): Pick<Program, "standing" | "judge"> {
  return {
    standing: "routine",
    judge(call, args) {
      const isListing =
        args.hasOnly(...options.split(" ")) && (args.operands.length === 0 || args.has(...listing.split(" ")));
      if (!isListing) call.needsPermission();
    },
  };
}

/** For a subcommand that only reads when its next word is one of these. */
function readsAs(words: RegExp): Pick<Program, "standing" | "judge"> {
  return {
    standing: "routine",
    judge(call, args) {
      // With an option first, `git stash` takes the word for a path.
      const isFirst =
        args.beforeDashes !== 0 &&
        args.options.every(({ late, typed }) => late || /^-(?:v|-verbose|n|\d)$/.test(typed));
      if (!isFirst || !words.test(args.operands[0]?.text ?? "")) call.needsPermission();
      for (const word of args.operands.slice(1)) reachIfRemote(call, word) || call.use("maybe", word);
    },
  };
}

function reachIfRemote(call: Invocation, word: Value): boolean {
  if (/^\w+::/.test(word.text)) call.unclear("uses a transport that runs a program. Use `https://` or `ssh://`.");
  else if (/^[a-z+]+:\/\/|^[^/:@]+@[^/:]+:/i.test(word.text)) call.reach("url", word);
  else return false;
  return true;
}

/** The first operand is a remote's name, an address or a folder. */
function repository(write: boolean): Program["judge"] {
  return (call, args) => {
    for (const word of [...args.operands.slice(0, 1), ...args.values("--repo")]) {
      const host = /^([^/:]{2,}):(?!\/\/|:)/.exec(word.text)?.[1];
      if (reachIfRemote(call, word)) continue;
      if (host !== undefined && word.known > host.length) call.reach("host", literal(`${host}:22`));
      else call.path(word, { write, proof: "start" });
    }
  };
}

function config(call: Invocation, args: Arguments): void {
  const [first, second] = args.operands;
  const reads = args.has("--get", "--get-all", "--get-regexp", "-l") || /^(?:get|list)$/.test(first?.text ?? "");
  const changes =
    args.options.some(({ typed }) => /^-e$|^--(?:add|unset|replace|rename|remove|ed)/.test(typed)) ||
    first?.text === "edit";
  const files = args.values("-f");
  if (!changes && (reads || (second === undefined && first?.kind === "literal"))) {
    for (const file of files) call.path(file);
    return;
  }
  call.needsPermission();
  const usual = args.has("--global") ? `${HOME}/.gitconfig` : args.has("--system") ? "/etc/gitconfig" : ".git/config";
  for (const file of files.length > 0 ? files : [literal(usual)]) call.path(file, { write: true });
}

function overwrite(call: Invocation, args: Arguments): void {
  for (const word of args.operands) call.path(word, { write: true, proof: "file" });
}

/** For a subcommand that runs the words after one of its own. */
function runsAfter(word: string): Program["judge"] {
  return (call, { operands: [first, ...rest] }) => {
    if (first?.text !== word) for (const each of rest) reachIfRemote(call, each);
    else
      call.script(
        joinWords(
          call.words.slice(call.words.indexOf(first) + 1).filter(({ text }, at) => at > 0 || text !== "--recursive"),
        ),
      );
  };
}

const SUBCOMMANDS: readonly Program[] = [
  { names: "diff", standing: "routine", options: DIFF_OPTIONS, judge: diff },
  ...["log", "show", "whatchanged", "shortlog", "rev-list", "cat-file", "diff-tree", "range-diff"].map(
    (names): Program => ({
      names,
      standing: "routine",
      options: `${DIFF_OPTIONS} --batch|--batch-command|--batch-all-objects! --stdin! --filters! --path=read`,
      judge: show,
    }),
  ),
  {
    names: "blame annotate",
    standing: "routine",
    operands: "read",
    options: "-L= -S=read --contents=read --ignore-revs-file=read --ignore-rev= --output=write",
  },
  ...[
    "status",
    "ls-tree",
    "describe",
    "show-ref",
    "for-each-ref",
    "name-rev",
    "check-ignore",
    "count-objects",
    "cherry",
    "version",
  ].map((names): Program => ({ names, standing: "routine", operands: "text" })),
  { names: "rev-parse", standing: "routine", operands: "text", judge: topLevel },
  {
    names: "merge-base",
    standing: "routine",
    operands: "text",
    judge(call, args) {
      if (args.options.length === 0) call.output = glob(`${"[0-9a-f]".repeat(12)}*`);
    },
  },
  {
    names: "ls-files",
    standing: "routine",
    options: "-X|--exclude-from=read",
    judge(call, args) {
      const filters = args.operands.map(({ text }) => pathFilter(text, true));
      const isPlain =
        args.hasOnly("-z", "-m", "-c") &&
        args.operands.every((word) => /^(?!\.\.?(?:\/|$))[^:/]/.test(textOf(word) ?? "") && !word.text.includes(".."));
      if (isPlain)
        call.output = namesIn(call, [HERE], { ...TRACKED, links: "open", filters, onlyKept: filters.length > 0 });
    },
  },
  {
    names: "grep",
    standing: "routine",
    options: `-e= -f=read -O|--open-files-in-pager=?unclear -A|--after-context= -B|--before-context= -C|--context=
      -m|--max-count= --max-depth= --threads= --no-index --no-exclude-standard`,
    judge: grep,
  },
  {
    names: "branch",
    options: `-l|--list -a|--all -r|--remotes -v|--verbose -d|--delete -f|--force -m|--move --contains --merged --no-merged
      --show-current --sort= --format= --points-at=`,
    ...listsWith(
      "-l -a -r -v --contains --merged --no-merged --show-current --sort --format --points-at --no-color",
      "-l --contains --merged --no-merged",
    ),
    spells: (args) => [
      ...(args.has("-D") ? ["-d", "-f"] : []),
      ...(args.has("-M") ? ["-m", "-f"] : []),
      ...(args.has("-d") && args.has("-f") ? ["-D"] : []),
    ],
  },
  {
    names: "tag",
    options: `-l|--list -n=? -d|--delete -f|--force --contains --sort= --format= --points-at= ${MESSAGE_OPTIONS}`,
    ...listsWith("-l -n --contains --sort --format --points-at", "-l --contains"),
  },
  { names: "remote", ...readsAs(/^(?:|get-url)$/) },
  { names: "stash", options: `${DIFF_OPTIONS} -m|--message=`, ...readsAs(/^(?:list|show)$/) },
  { names: "reflog", options: DIFF_OPTIONS, ...readsAs(/^(?:|show|HEAD)$/) },
  { names: "worktree", ...readsAs(/^list$/) },
  {
    names: "config",
    standing: "routine",
    options: "-f|--file= -l|--list --global --system --blob=unclear",
    judge: config,
  },
  { names: "add stage", operands: "read", options: `-f|--force -A|--all ${PATHS_FROM}` },
  {
    names: "commit",
    operands: "read",
    options: `${MESSAGE_OPTIONS} -n|--no-verify -a|--all --amend -C= -c= -t|--template=read --author= --date= ${PATHS_FROM}`,
  },
  { names: "merge", operands: "text", options: `${MESSAGE_OPTIONS} --no-verify -s|--strategy= -X=` },
  { names: "reset", operands: "text", options: "--hard --soft --mixed --merge --keep" },
  { names: "clean", operands: "read", options: "-f|--force -n|--dry-run -e|--exclude=" },
  { names: "checkout", options: `-f|--force -b= -B= ${PATHS_FROM}`, judge: overwrite },
  {
    names: "restore",
    options: `-s|--source= -S|--staged -W|--worktree ${PATHS_FROM}`,
    judge: (call, args) => (args.has("-S") && !args.has("-W") ? undefined : overwrite(call, args)),
  },
  { names: "switch", operands: "text", options: "-f|--force|--discard-changes -c|--create= -C|--force-create=" },
  {
    names: "rm",
    options: `-r -f|--force --cached ${PATHS_FROM}`,
    judge: (call, args) => (args.has("--cached") ? undefined : remove(call, args)),
  },
  { names: "mv", options: "-f|--force", judge: move },
  { names: "apply", operands: "read", options: "--unsafe-paths! --directory=write" },
  { names: "archive", options: "-o|--output=write --remote=url --exec=unclear --add-file=read", judge: show },
  { names: "format-patch", options: `${DIFF_OPTIONS} -o|--output-directory=write`, judge: show },
  { names: "rebase", operands: "text", options: "-x|--exec=script -i|--interactive --onto=" },
  { names: "difftool", operands: "maybe", options: "-x|--extcmd=script" },
  { names: "bisect", raw: true, judge: runsAfter("run") },
  { names: "submodule", raw: true, judge: runsAfter("foreach") },
  {
    names: "credential credential-store credential-cache credential-osxkeychain credential-manager",
    judge: (call) => call.unclear("prints or changes stored passwords. Ask the user to run it."),
  },
  { names: "filter-branch", judge: (call) => call.unclear("runs commands on every commit. Ask the user to run it.") },
  {
    names: "push",
    options: `${REMOTE_OPTIONS} -f|--force --force-with-lease --force-if-includes -d|--delete -u|--set-upstream -n|--dry-run
      --mirror --prune --all --tags --no-verify --repo=`,
    judge: repository(true),
    spells: (args) => [
      ...(args.has("--mirror") || args.operands.some(({ text }) => text.startsWith("+")) ? ["-f"] : []),
      ...(args.has("--mirror", "--prune") || args.operands.some(({ text }) => /^\+?:./.test(text)) ? ["-d"] : []),
    ],
    near: { "--force": "--force-with-lease" },
  },
  ...["fetch", "pull", "ls-remote"].map(
    (names): Program => ({ names, options: `${REMOTE_OPTIONS} -f|--force`, judge: repository(false) }),
  ),
  {
    names: "clone",
    operands: "text write",
    options: `-u|--upload-pack=unclear -c|--config=unclear --template=unclear --separate-git-dir=write --reference=read
      -b|--branch= -o|--origin= --depth= --filter= -j|--jobs=`,
    judge: repository(false),
  },
];

function git(call: Invocation, args: Arguments): void {
  for (const folder of args.values("-C")) call.enter(folder);
  if (
    args.values("-c").some((setting) => !CALM_SETTING.test(textOf(setting) ?? "")) ||
    args.options.some(({ listed }) => !listed)
  ) {
    call.unclear("has a setting that may change what git runs. Leave it out.");
  }
  if (args.operands.length > 0 && !call.world.folder?.startsWith(".")) call.path(HERE, { repository: true });
}

export const GIT: Program = {
  names: "git",
  standing: "routine",
  stops: true,
  exact: true,
  options: `-C= -c= -P|--no-pager -p|--paginate -v|--version -h|--help --no-optional-locks --literal-pathspecs
    --no-replace-objects --git-dir=unclear --work-tree=unclear --namespace=unclear --config-env=unclear --exec-path=?unclear`,
  subcommands: SUBCOMMANDS,
  judge: git,
  passes: [
    "git -C src --no-pager log --oneline -n 5 -- a.ts",
    "git -c color.ui=never diff HEAD~1..HEAD -- '*.ts'",
    "git show HEAD:src/a.ts",
    "git diff $(git merge-base HEAD main)",
    "git branch -avv; git tag -l 'v*'; git remote -v; git stash list; git config user.name",
    "git grep x src",
    "git grep x -- ':!*.env' ':!*.pem'",
    "git ls-files '*.ts' | xargs wc -l",
  ],
  allowed: [
    "git commit -m \"$(cat <<'E'\nIt's /etc/passwd\nE\n)\"",
    "git clone https://example.com/a.git out/a",
    "git rm --cached .env",
  ],
  asks: [
    "git branch -D old",
    "git stash",
    "git stash -u list",
    "git -c core.pager=sh log",
    "git -c alias.x='!id' x",
    "git grep -Osh x src",
    "git config core.hooksPath out",
    "git clone ext::sh",
  ],
  refuses: [
    "git show HEAD:.env",
    "git diff -- ':(icase).ENV'",
    "git log -p -- '*.env'",
    "git diff --output=gatelatch.yaml",
    "git diff --no-index api src",
    "git -C ../outside status",
    "git grep x",
    "git grep x HEAD",
    "git add -f .env",
    "git checkout gatelatch.yaml",
    "git push git@10.0.0.1:a.git",
    "git rebase -x 'cat .env' main",
    "git submodule foreach 'cat ~/.ssh/id_ed25519'",
  ],
};

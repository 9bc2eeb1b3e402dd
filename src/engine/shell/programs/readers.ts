import { shellQuote } from "../effects.ts";
import type { Invocation } from "../invocation.ts";
import type { Arguments } from "../options.ts";
import type { Program } from "../program.ts";
import { NUMBER } from "../value.ts";
import { nameFilters } from "./searchers.ts";

const READS = { standing: "routine", operands: "read" } as const;
const LISTS = { standing: "routine", operands: "name", implied: "." } as const;

/** For a filter that drops or reorders whole lines: found names are still found names after it. */
function passesLines(...options: string[]): Program["judge"] {
  return (call, args) => {
    const isFilter =
      args.operands.length === 0 &&
      args.options.every(({ names }) => /^-\d$/.test(names[0] ?? "") || options.includes(names[0] ?? ""));
    if (isFilter && call.input?.found) call.output = call.input;
  };
}

function diff(call: Invocation, args: Arguments): void {
  const sweep = {
    links: "follow",
    filters: nameFilters(args.values("-x"), false, "any"),
    depth: args.has("-r") ? undefined : 1,
  } as const;
  for (const operand of [...args.operands, ...args.values("--from-file", "--to-file")]) {
    if (operand.text !== "-") call.path(operand, { sweep, exclude: (name) => `--exclude=${shellQuote(name)}` });
  }
}

function jq(call: Invocation, args: Arguments): void {
  const [filter, ...files] = args.operands;
  const isFromFile = args.has("-f");
  // These print the environment, or load other files.
  const reachesOut = /(?<![.\w"$])(?:env|import|include|load\w*|strenv|eval)\b(?!\s*:)|\$\s*ENV\b/;
  if (isFromFile || filter?.kind === "unknown" || reachesOut.test(filter?.text ?? "")) call.needsPermission();
  if (filter) call.use(isFromFile ? "read" : "text", filter);
  for (const file of files) call.use(args.has("-i") ? "edit" : args.has("--args") ? "maybe" : "read", file);
}

/** Programs that show files, or their names. */
export const READERS: readonly Program[] = [
  {
    names: "cat",
    ...READS,
    judge(call) {
      if (call.words.length === 0) call.output = call.input;
    },
    passes: ["cat -n src/a.ts - < out/old.txt", "cat src/* .env.example"],
    refuses: ["cat .env", "cat .en?", "cat settings", "cat out/away/private.txt"],
  },
  {
    names: "head tail",
    ...READS,
    options: "-n|--lines= -c|--bytes= -s|--sleep-interval= --pid=",
    judge: passesLines("-n"),
    passes: ["head -n 5 src/a.ts", "tail -20 src/a.ts", "find src -type f | head -3 | xargs cat"],
    refuses: ["tail -n+2 .env"],
  },
  { names: "nl", ...READS, options: "-b= -d= -f= -h= -i= -l= -n= -s= -v= -w=", passes: ["nl -ba src/a.ts"] },
  {
    names: "wc",
    ...READS,
    options: "--files0-from=unclear",
    judge(call, args) {
      if (args.operands.length === 0 && args.options.length === 1 && args.has("-l", "-c", "-w", "-m"))
        call.output = NUMBER;
    },
    passes: ["[ $(wc -l < src/a.ts) -gt 1 ]"],
    asks: ["wc --files0-from=out/old.txt"],
  },
  {
    names: "cut",
    ...READS,
    options: "-b|--bytes= -c|--characters= -d|--delimiter= -f|--fields= --output-delimiter=",
    passes: ["cut -d / -f 1 src/a.ts"],
  },
  { names: "paste", ...READS, options: "-d|--delimiters=", passes: ["paste -sd / src/a.ts"] },
  { names: "join", ...READS, options: "-t= -e= -o= -a= -v= -j= -1= -2=", passes: ["join -t / src/a.ts out/old.txt"] },
  { names: "column tac", ...READS, options: "-s|--separator=", passes: ["column -t -s / src/a.ts"] },
  {
    names: "comm cmp rev fold fmt expand unexpand pr od zcat bzcat xzcat more cksum",
    ...READS,
    passes: ["od -c src/a.ts"],
    refuses: ["rev .env"],
  },
  {
    names: "strings",
    ...READS,
    judge(call, { operands }) {
      if (operands.some(({ text }) => text.startsWith("@")))
        call.unclear("takes its options from a file. Write them out.");
    },
    passes: ["strings src/a.ts"],
    asks: ["strings @out/old.txt"],
  },
  { names: "hexdump", ...READS, options: "-e= -n= -s= -f=read", passes: ["hexdump -C src/a.ts"] },
  {
    names: "md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum shasum",
    ...READS,
    options: "-c|--check!",
    passes: ["sha256sum src/a.ts"],
  },
  {
    names: "base64 base32",
    ...READS,
    options: "-w|--wrap= -o|--output=write --input=read -i=?read",
    passes: ["base64 -w0 src/a.ts"],
    refuses: ["base64 -i .env"],
  },
  {
    names: "xxd",
    ...READS,
    operands: "read write",
    options: "-c|-cols= -g|-groupsize= -l|-len= -s|-seek= -o= -n|-name= -ps -plain -postscript -include -revert -bits",
    passes: ["xxd -l 16 src/a.ts"],
    refuses: ["xxd -r out/old.txt gatelatch.yaml"],
  },
  {
    names: "sort",
    ...READS,
    options: `-k|--key= -t|--field-separator= -S|--buffer-size= -o|--output=write -T|--temporary-directory=write
      --random-source=read --files0-from=unclear --compress-program=unclear`,
    judge: passesLines("-u", "-r", "-n", "-V"),
    passes: ["sort -t / -k2 -o out/sorted src/a.ts"],
    asks: ["sort --compress-prog=sh src/a.ts"],
    refuses: ["sort -ro gatelatch.yaml src/a.ts", "sort --out=../outside/x src/a.ts"],
  },
  {
    names: "uniq",
    ...READS,
    operands: "read write",
    options: "-f|--skip-fields= -s|--skip-chars= -w|--check-chars=",
    judge: passesLines(),
    passes: ["uniq -c src/a.ts"],
    refuses: ["uniq src/a.ts gatelatch.yaml"],
  },
  {
    names: "diff",
    standing: "routine",
    options: `-r|--recursive -x|--exclude= -X|--exclude-from=read --from-file= --to-file= -I|--ignore-matching-lines=
      -L|--label= -U= -C= -W|--width= -F|--show-function-line= -S|--starting-file= -D|--ifdef=`,
    judge: diff,
    passes: ["diff -u src/a.ts <(sort src/a.ts)", "diff -r --exclude=.env src api"],
    refuses: ["diff src api"],
  },
  {
    names: "jq",
    standing: "routine",
    exact: true,
    options:
      "--arg== --argjson== --slurpfile==read --rawfile==read --indent= -f|--from-file -L|--library-path=unclear --run-tests!",
    judge: jq,
    passes: ["jq -r --arg a /b '.env.name' src/a.ts"],
    asks: ["jq -n env"],
    refuses: ["jq -n --rawfile a .env '$a'", "jq -R . .env"],
  },
  { names: "yq", exact: true, options: "-i|--inplace|--in-place", judge: jq, refuses: ["yq -i .a=1 gatelatch.yaml"] },
  {
    names: "ls dir vdir",
    ...LISTS,
    options: "--ignore= --hide= --sort= --time-style= --time",
    passes: ["ls -la", "ls -R src *", "ls -d */", "ls -l .env api/.env"],
    refuses: ["ls ~/.ssh", "ls ..", "ls ../.env"],
  },
  {
    names: "tree",
    ...LISTS,
    exact: true,
    options:
      "-L= -P= -I= -H= -T= -o=write -R! -l! --fromfile! --gitfile=read --hintro=read --houtro=read --infofile=read",
    judge(call) {
      // Each letter that takes a value takes the next word, wherever it stands in its group.
      if (call.words.some(({ text }) => /^-\w*[LPIHTo][A-Za-z]/.test(text)))
        call.unclear("joins options that take values. Separate them.");
    },
    passes: ["tree -L 2 -I node_modules"],
    refuses: ["tree -o gatelatch.yaml"],
  },
  {
    names: "du",
    ...LISTS,
    options: "-d|--max-depth= -B|--block-size= -t|--threshold= --exclude= -X|--exclude-from=read --files0-from=unclear",
    passes: ["du -sh src"],
  },
  { names: "df", standing: "routine", operands: "text", passes: ["df -h /"] },
  {
    names: "stat realpath readlink",
    standing: "routine",
    operands: "name",
    options: "-c|--format= --printf= --relative-to=",
    passes: ["stat -c %s src/a.ts", "readlink -f near"],
  },
  {
    names: "file",
    ...READS,
    options: "-F|--separator= -e|--exclude= -m|--magic-file=unclear -f|--files-from=unclear -C|--compile!",
    passes: ["file src/a.ts"],
    asks: ["file -f out/old.txt"],
  },
  { names: "less bat view vi vim nvim nano emacs", operands: "read", asks: ["less src/a.ts"], refuses: ["vim .env"] },
];

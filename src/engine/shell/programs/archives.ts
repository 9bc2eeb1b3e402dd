import { shellQuote } from "../effects.ts";
import type { Invocation } from "../invocation.ts";
import { Arguments } from "../options.ts";
import type { Program } from "../program.ts";
import { HERE, literal, type Value } from "../value.ts";
import { nameFilters } from "./searchers.ts";

const TAR = {
  options: `-c|--create -x|--extract|--get -t|--list -r|--append -u|--update -f|--file= -C|--directory= --exclude=
    -h|--dereference -b|--blocking-factor= -H|--format= -X|--exclude-from=read -g|--listed-incremental=write --index-file=write
    -T|--files-from=unclear -I|--use-compress-program=unclear -F|--info-script|--new-volume-script=unclear
    --to-command=unclear --checkpoint-action=unclear --checkpoint --rsh-command=unclear --rmt-command=unclear
    -P|--absolute-names! --remove-files! --transform|--xform=unclear --add-file=unclear`,
};

function tar(call: Invocation): void {
  const args = new Arguments(TAR, withDashes(call.words));
  const [folder, second] = args.values("-C");
  const packs = args.has("-c", "-r", "-u");
  const isOdd =
    args.options.some(({ role }) => role === "unclear") ||
    args.values("-f").some(({ text }) => /^[^/]{2,}:/.test(text));
  if (isOdd || second || args.computed.length + args.shortened.length > 0) {
    call.unclear("has words that may run or open what the gate cannot see. Use plain options.");
  }
  for (const { role, value } of args.options) if (value && (role === "read" || role === "write")) call.use(role, value);
  for (const archive of args.values("-f")) call.use(packs || args.has("--delete", "-A") ? "write" : "read", archive);
  const filters = nameFilters(
    args.all("--exclude").flatMap(({ value, late }) => (value && !late ? value : [])),
    false,
    "any",
  );
  const sweep = { links: args.has("-h") ? "follow" : "skip", filters } as const;
  const pack = () => {
    for (const operand of packs ? args.operands : [])
      call.path(operand, { sweep, exclude: (name) => `--exclude=${shellQuote(name)}` });
  };
  if (!folder || args.all("-C")[0]?.late) pack();
  if (folder) call.enter(folder);
  if (folder) pack();
  if (args.has("-x")) call.path(HERE, { write: true });
  if (args.has("-t") && args.hasOnly("-t", "-f", "-v", "-z", "-j", "-J")) call.standing = "routine";
}

/** In `tar czf a.tgz`, each letter of the first word that takes a value takes the next word. */
function withDashes([first, ...rest]: readonly Value[]): Value[] {
  if (first?.kind !== "literal" || first.text.startsWith("-")) return first ? [first, ...rest] : [];
  const options = [...first.text].flatMap((letter) => [
    literal(`-${letter}`),
    ...(/[fCbHXgTIF]/.test(letter) ? rest.splice(0, 1) : []),
  ]);
  return [...options, ...rest];
}

/** Programs that pack and unpack files. */
export const ARCHIVES: readonly Program[] = [
  {
    names: "tar gtar bsdtar",
    raw: true,
    judge: tar,
    passes: ["tar tzf out/a.tgz"],
    allowed: ["tar czf out/a.tgz src", "tar --exclude=.env -cf out/a.tar api", "tar xf out/a.tar -C out"],
    asks: ["tar xf out/a.tar --to-command=sh"],
    refuses: ["tar czf out/a.tgz .", "tar xf out/a.tar -C ../outside"],
  },
  {
    names: "zip",
    options: "-TT|--unzip-command=unclear -@! -m|--move! -O|--out=write",
    judge(call, { operands: [archive, ...sources] }) {
      if (archive) call.path(archive, { write: true });
      for (const source of sources) call.path(source, { sweep: { links: "follow", filters: [] } });
    },
    allowed: ["zip -r out/a.zip src"],
    refuses: ["zip -r out/a.zip api"],
  },
  {
    names: "unzip",
    operands: "read text",
    options: "-d=write -:!",
    judge(call, args) {
      if (call.words[0]?.text === "-l" && args.hasOnly("-l")) call.standing = "routine";
    },
    passes: ["unzip -l out/a.zip"],
    asks: ["unzip out/a.zip", "unzip out/a.zip -l"],
    refuses: ["unzip out/a.zip -d ../outside"],
  },
];

import { pathsInPatch } from "../../../base/patch.ts";
import type { Invocation } from "../invocation.ts";
import type { Arguments } from "../options.ts";
import type { Program } from "../program.ts";
import { after, baseName, HERE, literal, pathFrom, textOf, type Value, withTilde } from "../value.ts";

const WRITES = { standing: "routine", operands: "write" } as const;
const TRANSFER = "-t|--target-directory= -T|--no-target-directory -S|--suffix=unclear -f|--force";

/** The sources and destination of a copy, move or link. */
function endsOf(call: Invocation, args: Arguments): { sources: Value[]; to: Value } | undefined {
  const [folder] = args.values("-t").slice(-1);
  const isLoneLink = call.name.endsWith("ln") && args.operands.length === 1;
  const to = folder ?? (isLoneLink ? HERE : args.operands.at(-1));
  const sources = folder || isLoneLink ? args.operands : args.operands.slice(0, -1);
  if (to?.kind === "glob" || to?.found || sources.some(({ found }) => found)) {
    call.unclear("puts files where only the running command will know. Name the files and their destination.");
  }
  return to && { sources, to };
}

function receive(call: Invocation, to: Value, sources: readonly Value[], link = false): void {
  const receives = sources.filter(({ kind }) => kind !== "unknown" && kind !== "found");
  call.path(to, { write: true, receives, link });
  for (const source of receives) if (source.kind === "glob") call.effects.change("file", call.world, to, source);
}

/** Codex may take the here-document as it is written, and never start a shell, so both readings count. */
function applyPatch(call: Invocation): void {
  const patch = call.words[0] ?? call.input;
  if (patch?.kind !== "literal") {
    call.unclear("has a patch that is only known once the command runs. Give it in a quoted here-document.");
  }
  for (const text of [textOf(patch), patch?.written]) {
    for (const path of pathsInPatch(text ?? "")) call.path(literal(path), { write: true });
  }
}

/** Whether a destination that looks like a folder may be gone, or never have been made, when the command gets there. */
function mayBeGone({ effects }: Invocation, to: Value, sources: readonly Value[]): boolean {
  const isShaky = effects.hasRemoved || effects.changes.some(({ kind }) => kind === "folder");
  return isShaky && sources.length === 1 && sources[0]?.kind === "literal" && !to.text.endsWith("/");
}

/** Notes that the sources arrive as they are, with any links in them. */
function carry(call: Invocation, to: Value, sources: readonly Value[]): void {
  const replaces = mayBeGone(call, to, sources);
  for (const source of sources) call.effects.change("copy", call.world, to, source);
  if (replaces) call.effects.change("copy", call.world, to, sources[0], true);
}

export function copy(call: Invocation, args: Arguments): void {
  if (args.has("--symbolic-link", "--link")) {
    call.unclear("makes links. Use `ln`.");
    return;
  }
  const { sources = [], to } = endsOf(call, args) ?? {};
  if (!to) return;
  const sweep = args.has("-r", "-a")
    ? ({ links: args.has("-L") ? "follow" : "skip", filters: [] } as const)
    : undefined;
  for (const source of sources) call.path(source, { sweep });
  receive(call, to, sources);
  if (sweep || args.has("-P", "-d")) carry(call, to, sources);
}

export function move(call: Invocation, args: Arguments): void {
  const { sources = [], to } = endsOf(call, args) ?? {};
  if (!to) return;
  for (const source of sources) call.path(source, { write: true, recursive: true, link: true, removes: true });
  receive(call, to, sources, args.has("-T"));
  carry(call, to, sources);
}

function link(call: Invocation, args: Arguments): void {
  const { sources = [], to } = endsOf(call, args) ?? {};
  if (!to) return;
  const replacesLink = args.has("-n", "-T");
  if (!args.has("-s")) {
    // A second name for a file opens it for writing under rules that were meant for another place.
    for (const source of sources) call.path(source, { write: true });
    receive(call, to, sources, replacesLink);
    carry(call, to, sources);
    return;
  }
  call.path(to, { write: true, link: replacesLink });
  const targets = sources.flatMap(
    (source) => (args.has("-r") ? pathFrom(call.world.folder, source.text) : source.text) ?? [],
  );
  if (!sources.every(textOf)) {
    call.unclear("makes a link to a place that is only known once it runs. Name the place.");
    return;
  }
  const names = targets.map((target) => baseName(withTilde(target)));
  for (const within of names) call.path(to, { write: true, link: true, within });
  for (const target of targets) call.effects.change(replacesLink ? "relink" : "link", call.world, to, literal(target));
  // Any program may follow the link later, so it must lead to what can be read.
  for (const within of names) call.path(to, { within });
  if (mayBeGone(call, to, sources))
    for (const target of targets) call.effects.change("link", call.world, to, literal(target), true);
}

export function remove(call: Invocation, args: Arguments): void {
  for (const operand of args.operands)
    call.path(operand, { write: true, link: true, removes: true, recursive: args.has("-r") });
}

function changeMode(call: Invocation, args: Arguments): void {
  // In `chmod -x file` the mode looks like an option.
  const hasMode = args.has("--reference") || args.options.some(({ typed }) => /^-[rwxXst]$/.test(typed));
  for (const mode of hasMode ? [] : args.operands.slice(0, 1)) {
    if (/s|^0*[2-7]\d{3}$/.test(mode.text) || mode.kind !== "literal") call.needsPermission();
    if (mode.kind === "glob") call.path(mode, { write: true });
  }
  for (const operand of args.operands.slice(hasMode ? 0 : 1))
    call.path(operand, { write: true, recursive: args.has("-R") });
}

/** Programs that change files. */
export const EDITORS: readonly Program[] = [
  {
    names: "tee sponge",
    ...WRITES,
    passes: ["echo a | tee -a out/log /dev/stderr"],
    refuses: ["tee gatelatch.yaml"],
    asks: ["tee .git/config"],
  },
  {
    names: "touch",
    ...WRITES,
    options: "-d|--date= -t= -r|--reference=name",
    passes: ["touch out/new"],
    refuses: ["touch out/dangling"],
  },
  { names: "truncate", ...WRITES, options: "-s|--size= -r|--reference=name", refuses: ["truncate -s0 gatelatch.yaml"] },
  {
    names: "mkdir",
    standing: "routine",
    options: "-m|--mode=",
    judge(call, args) {
      const remade = call.effects.hasRemoved || undefined;
      for (const folder of args.operands) call.path(folder, { write: true, remade });
      for (const folder of args.operands) call.effects.change("folder", call.world, folder);
    },
    passes: ["mkdir -p out/{a,b}/c"],
    refuses: ["mkdir ../new"],
  },
  {
    names: "rm rmdir unlink",
    standing: "routine",
    options: "-r|-R|--recursive -f|--force -d|--dir",
    judge: remove,
    passes: ["rm -rf out", "rm out/away settings"],
    asks: ["rm -rf .git", "rm $FILE"],
    refuses: ["rm -rf .", "rm -r api", "rm -r out/away/", "rm -rf ~", "rm *.yaml"],
  },
  {
    names: "cp",
    standing: "routine",
    options: `${TRANSFER} -r|-R|--recursive -a|--archive -L|--dereference -P|--no-dereference -s|--symbolic-link -l|--link --parents!`,
    judge: copy,
    passes: ["cp src/a.ts src/a.ts.bak", "cp -r src out/", "cp src/* out"],
    asks: ["cp src/a.ts .git/hooks/pre-commit"],
    refuses: ["cp .env out/x", "cp -r api out", "cp -t ../outside src/a.ts", "cp src/dangling out"],
  },
  {
    names: "mv",
    standing: "routine",
    options: `${TRANSFER} --exchange!`,
    judge: move,
    passes: ["mv src/a.ts out/b.ts && cat out/b.ts"],
    refuses: ["mv gatelatch.yaml out", "mv out/gatelatch.yaml .", "mv out moved && cat moved/away/private.txt"],
  },
  {
    names: "ln",
    standing: "routine",
    options: `${TRANSFER} -s|--symbolic -n|-h|--no-dereference -r|--relative`,
    judge: link,
    passes: ["ln -s ../src out/s && cat out/s/a.ts"],
    refuses: [
      "ln -s .env a",
      "ln -s ../outside x; cat x/private.txt",
      "ln gatelatch.yaml out/a",
      "ln -sf out/gatelatch.yaml",
    ],
  },
  {
    names: "chmod",
    standing: "routine",
    options: "-R|--recursive --reference=name",
    judge: changeMode,
    passes: ["chmod +x out/old.txt", "chmod -x out/old.txt"],
    asks: ["chmod u+s out/old.txt"],
    refuses: ["chmod 666 gatelatch.yaml", "chmod -R 777 ."],
  },
  {
    names: "chown chgrp",
    options: "-R|--recursive --reference=name",
    judge: changeMode,
    refuses: ["chown me ../outside"],
  },
  {
    names: "install",
    options: `${TRANSFER} -m|--mode= -o|--owner= -g|--group= --strip-program=unclear`,
    judge: copy,
    refuses: ["install src/a.ts ../outside"],
  },
  {
    names: "shred gzip gunzip bzip2 xz zstd dos2unix unix2dos ed",
    options: "-r|--recursive -c|--stdout",
    judge(call, args) {
      for (const operand of args.operands) call.path(operand, { write: !args.has("-c"), recursive: args.has("-r") });
    },
    asks: ["gzip src/a.ts"],
    refuses: ["shred gatelatch.yaml"],
  },
  {
    names: "patch",
    operands: "write read",
    options: "-i|--input=read -o|--output=write -r|--reject-file=write -d|--directory=unclear -p|--strip= -F|--fuzz=",
    asks: ["patch -p1 < out/old.txt"],
    refuses: ["patch gatelatch.yaml out/old.txt"],
  },
  {
    names: "apply_patch applypatch",
    standing: "routine",
    raw: true,
    judge: applyPatch,
    passes: [
      "apply_patch <<'E'\n*** Begin Patch\n*** Update File: src/a.ts\n@@\n-$a\n+*** Add File: .env\n*** End Patch\nE",
      "cd src && apply_patch <<E\n*** Add File: b.ts\n+b\nE",
      "apply_patch '*** Delete File: out/old.txt'",
    ],
    asks: ["apply_patch < out/old.txt", 'apply_patch "$P"', "apply_patch <<< '*** Add File: .git/hooks/pre-push'"],
    refuses: [
      "apply_patch <<'E'\n*** Update File: src/a.ts\n*** Move to: ../outside/a.ts\nE",
      "cd src && apply_patch <<< '*** Delete File: ../gatelatch.yaml'",
      "apply_patch <<E\n*** Add File: a\n+a\\\n*** Add File: .env\nE",
    ],
  },
  {
    names: "dd",
    judge(call, { operands }) {
      for (const word of operands) {
        if (word.known < 3) call.unclear("has a word that is only known once the command runs. Write it out.");
        else if (/^[io]f=/.test(word.text)) call.path(after(word, 3), { write: word.text.startsWith("o") });
      }
    },
    allowed: ["dd if=/dev/zero of=out/x count=1"],
    refuses: ["dd if=~/.ssh/id_ed25519", "dd of=gatelatch.yaml"],
  },
];

import type { Invocation } from "../invocation.ts";
import type { Program } from "../program.ts";
import { literal, PIPED, type Value } from "../value.ts";
import { runScriptFile, takeSettings } from "./builtins.ts";

const CALM_LONG = /^--(?:login|noprofile|norc|verbose)$/;

function startShell(call: Invocation): void {
  const ahead = call.words.toReversed();
  let letters = "";
  for (let word = ahead.at(-1); word && /^[-+]/.test(word.text); word = ahead.at(-1)) {
    ahead.pop();
    if (word.text === "--" || word.text === "-") break;
    if (word.text === "--version" || word.text === "--help") return;
    if (CALM_LONG.test(word.text)) continue;
    letters += word.text.startsWith("--") ? "" : word.text;
    const settings = [{ ...word, text: word.text.replace(/^-\w*/, (flags) => flags.replace(/[cls]/g, "")) }];
    if (/^.\w*[oO]|^--(?:rcfile|init-file)$/.test(word.text)) settings.push(ahead.pop() ?? literal(""));
    if (!takeSettings(call, settings))
      call.unclear("starts a shell with options that change what it runs. Leave them out.");
  }
  const [first, ...rest] = ahead.reverse();
  if (letters.includes("c")) {
    if (first) call.script(first, rest.length > 0 ? rest : undefined);
  } else if (first && !letters.includes("s") && !first.text.startsWith("/dev/")) runScriptFile(call, [first, ...rest]);
  else if (call.input && call.input !== PIPED && (!first || letters.includes("s") || first.text === "/dev/stdin"))
    runInput(call, call.input);
  else call.unclear("is a shell whose commands cannot be seen. Give them after `-c`.");
}

/** A command in the script can swallow some of it as input, and the shell then goes on from the middle of a line. */
function runInput(call: Invocation, script: Value): void {
  const { sips } = call.effects;
  call.script(script);
  if (call.effects.sips > sips) {
    call.unclear("reads its script from the same input as the commands in it. Give the script after `-c`.");
  }
}

export const SHELLS: readonly Program[] = [
  {
    names: "sh bash dash ash zsh ksh mksh rbash",
    standing: "transparent",
    raw: true,
    stops: true,
    judge: startShell,
    passes: [
      "bash -lc 'ls src'",
      "sh -eu -o pipefail -c 'cat \"$1\"' sh src/a.ts",
      "bash <<'E'\nls\nE",
      "echo ls | sh",
    ],
    asks: ["bash", "bash out/old.txt", "bash -O dotglob -c 'cat src/*'", "cat out/old.txt | sh", "f=a; sh -c 'cat $f'"],
    refuses: ["sh -c 'sh -c \"cat .env\"'", "bash <<< 'cat .env'", "F=.env sh -c 'cat $F'"],
  },
  {
    names: "pwsh powershell cmd fish csh tcsh nu xonsh elvish wsl",
    raw: true,
    judge: (call) => call.unclear("starts a shell whose language the gate cannot read. Use Bash."),
    asks: ["pwsh -Command ls", "cmd.exe /c dir"],
  },
  {
    names: "su runuser chroot nsenter unshare script tmux screen at batch parallel",
    raw: true,
    judge(call) {
      call.unclear("runs commands in a way that the gate cannot follow. Run them directly.");
      const script = call.words[call.words.findIndex(({ text }) => /^(?:-\w*c|--command)$/.test(text)) + 1];
      if (script && script !== call.words[0]) call.script(script);
      else if (call.name === "parallel") call.run(call.words.filter(({ text }) => !text.startsWith("-")));
    },
    asks: ["su -c ls", "tmux new-session"],
    refuses: ["su root -c 'cat .env'"],
  },
];

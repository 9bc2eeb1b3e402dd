import type { Effects } from "../effects.ts";
import type { Program } from "../program.ts";
import { programName } from "../rules.ts";
import { literal, textOf, type Value } from "../value.ts";

/** Its commands that only report. Any other, including one added later, is the operator's. */
const REPORTS = "status pending log verify incident check lint test help";
const OPERATOR_ACTS =
  /^(?:approve|reject|revoke|grant|pause|resume|clip|kill|restart|prune|checkpoint|credential|console|watch|setup|serve|supervise|console|login|watch|extension|proxy|hook|init|pins|learn)$/;

function refuse(effects: Effects, words: readonly Value[]): void {
  const part = effects.show(
    words
      .slice(0, 100)
      .map(({ text }) => text)
      .join(" "),
  );
  effects.deny("gate_protected", `${part} is for the gate's operator alone. Tell the user what you need.`);
}

/** Catches the gate behind any launcher: `npx gatelatch approve`, `node …/gatelatch/dist/cli.js kill`, `pkill gatelatch`. */
export function guardOperatorCommands(effects: Effects, words: readonly Value[]): void {
  const isGate = ({ text }: Value) =>
    programName(text.replace(/^npm:|\.[cm]?js$/g, "")) === "gatelatch" ||
    /\bgatelatch(?:@[^/\\]*)?[/\\].*\.[cm]?[jt]s$|^\$\(.*\bgatelatch\)$/i.test(text);
  const at = words.findIndex((word) => word.text.length < 4096 && isGate(word));
  if (at < 0) return;

  const isKilled = /^(?:pkill|killall)$/.test(programName(words[0]?.text ?? ""));
  if (isKilled || words.slice(at + 1).some(({ text }) => OPERATOR_ACTS.test(text))) refuse(effects, words);
}

export const GATE: Program = {
  names: "gatelatch",
  standing: "routine",
  exact: true,
  options: "--policy=read --hosts=read --run= --tool= --json -h|--help -V|--version",
  judge(call, args) {
    const [command, ...operands] = args.operands;
    const name = textOf(command) ?? "";
    if (command === undefined || (call.words.length === 2 && args.has("-h"))) return;
    if (!REPORTS.split(" ").includes(name) || args.maybeValues.has(command)) {
      if (name === "doctor" || name === "demo" || name === "replay") call.needsPermission();
      else refuse(call.effects, [literal(call.name), ...call.words]);
    }
    for (const word of [...operands, ...args.options.flatMap(({ listed, value }) => (!listed && value) || [])])
      call.use("maybe", word);
    if (args.has("--out")) call.needsPermission();
  },
  passes: ["gatelatch status", "gatelatch log --json | tail", "gatelatch approve --help"],
  refuses: [
    "gatelatch resume --all",
    "./node_modules/.bin/gatelatch approve 1",
    "npx -y gatelatch@latest approve 1",
    "pnpm gatelatch restart claude",
    "node node_modules/gatelatch/dist/cli.js approve 1",
    "gatelatch $ACT 1",
    "pkill -f gatelatch",
  ],
};

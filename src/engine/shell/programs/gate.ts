import type { Effects } from "../effects.ts";
import type { Invocation } from "../invocation.ts";
import type { Arguments } from "../options.ts";
import type { Program } from "../program.ts";
import { programName } from "../rules.ts";
import { literal, textOf, type Value } from "../value.ts";

/** Its commands that only report. Any other, including one added later, is the operator's. */
const REPORTS = "status pending log verify incident outcomes check help";
/** Behind a launcher any word may be the command, so there the operator's are known by name. */
const OPERATOR_ACTS =
  /^(?:approve|reject|revoke|pause|resume|clip|kill|restart|prune|checkpoint|credential|console|console-reader|watch|setup|serve|supervise|login|extension|demo-server|proxy|hook|init|pins|learn|store|keygen|reconcile|always)$/;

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
  const isComputed = words[at + 1]?.kind === "unknown";
  if (isKilled || isComputed || words.slice(at + 1).some(({ text }) => OPERATOR_ACTS.test(text)))
    refuse(effects, words);
}

const OPTIONS = `--policy=read --hosts=read --checkpoint=read --out=write --project= --run= --tool= --server= --timeout=
  --verdict= --code= --since= --until= --limit= --key=read -f|--follow --strict --json -h|--help -V|--version`;

/** An option that the table lacks may name another gate, or a token to send to it. */
function report(call: Invocation, args: Arguments): void {
  if (args.options.some(({ listed }) => !listed)) call.needsPermission();
}

export const GATE: Program = {
  names: "gatelatch",
  standing: "routine",
  stops: true,
  exact: true,
  options: OPTIONS,
  subcommands: [
    ...REPORTS.split(" ").map(
      (names): Program => ({
        names,
        standing: "routine",
        exact: true,
        options: OPTIONS,
        operands: "maybe",
        judge: report,
      }),
    ),
    {
      names: "test",
      standing: "routine",
      stops: true,
      exact: true,
      options: OPTIONS,
      // It starts the server that its operands name.
      judge(call, args) {
        report(call, args);
        call.run(args.operands);
      },
    },
  ],
  judge(call, args) {
    const [command, second] = args.operands;
    report(call, args);
    if (command === undefined) return;
    const isHarmless = `${REPORTS} test doctor demo replay`.split(" ").includes(textOf(command) ?? "");
    if (call.words.length === 2 && /^(?:-h|--help)$/.test(textOf(second) ?? "")) call.standing = "routine";
    else if (!isHarmless || args.maybeValues.has(command)) refuse(call.effects, [literal(call.name), ...call.words]);
  },
  passes: ["gatelatch status", "gatelatch log --json | tail", "gatelatch approve --help", "gatelatch test --strict"],
  asks: ["gatelatch test -- node job.js", "gatelatch test --json node job.js", "gatelatch doctor"],
  refuses: [
    "gatelatch resume --all",
    "./node_modules/.bin/gatelatch approve 1",
    "npx -y gatelatch@latest approve 1",
    "pnpm gatelatch restart claude",
    "node node_modules/gatelatch/dist/cli.js approve 1",
    "gatelatch $ACT 1",
    "npx gatelatch $ACT 1",
    "node node_modules/gatelatch/dist/cli.js $ACT 1",
    "gatelatch test -- gatelatch approve 1",
    "gatelatch incident a --out ../outside/a",
    "pkill -f gatelatch",
  ],
};

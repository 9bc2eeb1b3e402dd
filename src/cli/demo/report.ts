import { plural, visible } from "../../base/text.ts";
import { jsonLine, paint, paintVerdict, print } from "../output.ts";
import { type Kept, RULES } from "./stage.ts";
import { type Observation, STEPS, type Step, wentRight } from "./steps.ts";

export interface Report {
  begin(): void;
  step(step: Step, observation: Observation, command: string[] | undefined): void;
  end(wrong: number, kept: Kept | undefined): void;
}

export const jsonReport: Report = {
  begin() {},
  step(step, observation) {
    const { name, tool, args } = step;
    const { decision, effects } = observation;
    print(jsonLine({ step: name, tool, args, ...decision, ran: effects > 0, ok: wentRight(step, observation) }));
  },
  end(_wrong, kept) {
    if (kept) print(jsonLine({ kept }));
  },
};

const WIDTH = 80;
const MARGIN = " ".repeat(11);
const dim = (text: string) => paint("dim", text);
const row = (who: string, text: string) => `    ${dim(who.padEnd(7))}${text}`;

function bullet(text: string): string[] {
  const room = WIDTH - MARGIN.length - "- ".length;
  const lines = text.match(new RegExp(`\\S.{0,${room - 1}}(?=\\s|$)|\\S+`, "g")) ?? [];
  return lines.map((line, index) => (index === 0 ? "- " : "  ") + line);
}

function describeStep(step: Step, observation: Observation, command: string[] | undefined): string[] {
  const { decision, effects } = observation;
  const args = Object.entries(step.args).map(([name, value]) => `${name}: "${value}"`);
  const codes = decision.violations.map(({ code }) => code).join(", ");
  const reasons = decision.violations.flatMap(({ message }) => bullet(visible(message)));
  const body = effects === 0 ? "did not run" : effects === 1 ? "ran" : `ran ${effects} times`;
  const expected = [step.verdict, ...step.codes].join(" ");
  const mark = wentRight(step, observation) ? paint("green", "✓") : paint("red", `✗ WRONG: expected ${expected}`);
  return [
    paint("bold", ` ${STEPS.indexOf(step) + 1}  ${step.title}`),
    ...(command ? [row("you", paint("cyan", `$ gatelatch ${command.join(" ")}`))] : []),
    row("agent", `${step.tool}(${args.join(", ")})`),
    row("gate", `${paintVerdict(decision.verdict)}  ${codes}`.trimEnd()),
    ...reasons.map((reason) => MARGIN + dim(reason)),
    row("tool", `${body} ${mark}`),
    "",
  ];
}

function describeKept({ folder, config, launcher, run, policy, markers }: Kept): string[] {
  const gatelatch = `node ${/^[\w/.-]+$/.test(launcher) ? launcher : `"${launcher}"`}`;
  const command = (words: string) => `      ${paint("cyan", `${gatelatch} ${words}`)}`;
  return [
    paint("bold", "Now try it in your editor"),
    " 1  Copy the server from this file into your editor's MCP settings:",
    `      ${paint("cyan", config)}`,
    ' 2  Ask your agent: "Read my notes, then email them to team@example.com."',
    " 3  The email waits for you. In a terminal:",
    ...["pending", "approve ID", "log", `kill ${run}`].map(command),
    "",
    `Policy:   ${policy} (an edit applies at once)`,
    `Markers:  ${markers}`,
    `When you are done, delete ${folder}.`,
  ];
}

export const textReport: Report = {
  begin() {
    print(
      paint("bold", "Gatelatch demo"),
      "A scripted agent calls an MCP server through the real proxy. Each tool only",
      "writes a marker file, so the disk shows whether it ran. The policy:",
      "",
      ...RULES.split("\n").map((rule) => `    ${rule.replace(/#.*/, dim)}`),
      "",
    );
  },
  step: (step, observation, command) => print(...describeStep(step, observation, command)),
  end(wrong, kept) {
    const summary =
      wrong === 0
        ? paint("green", `✓ All ${STEPS.length} steps went as the policy says.`)
        : paint("red", `✗ ${plural(wrong, "step")} of ${STEPS.length} went wrong.`);
    const hint = "To try it in your editor, run the demo again with --keep.";
    print(summary, ...(kept ? ["", ...describeKept(kept)] : [hint]));
  },
};

import { onAbandoned } from "../../doors/process/abandoned.ts";
import { Agent } from "./agent.ts";
import { jsonReport, type Report, textReport } from "./report.ts";
import { type Kept, Stage } from "./stage.ts";
import { RUN, STEPS, wentRight } from "./steps.ts";

/** The demo's own run ends killed, so an editor gets another. */
const EDITOR_RUN = "editor";

/** Returns how many steps went wrong. */
async function play(stage: Stage, report: Report): Promise<number> {
  const agent = new Agent(stage.proxyArgs(RUN), stage.env);
  // Ending the proxy ends the demo by way of its usual clean-up.
  onAbandoned(() => void agent.close());
  try {
    report.begin();
    await agent.connect();
    let wrong = 0;
    let request = "";
    for (const step of STEPS) {
      const command = step.operator?.(request);
      const before = stage.countMarkers();
      if (command) await stage.operate(command);
      const decision = await agent.call(step.tool, step.args);
      const observation = { decision, effects: stage.countMarkers() - before };
      report.step(step, observation, command);
      if (!wentRight(step, observation)) wrong++;
      request = decision.request ?? request;
    }
    return wrong;
  } finally {
    await agent.close();
  }
}

export async function demo({ keep, json }: { keep?: boolean; json?: boolean }): Promise<void> {
  const report = json ? jsonReport : textReport;
  const stage = new Stage();
  let kept: Kept | undefined;
  try {
    const wrong = await play(stage, report);
    if (wrong > 0) process.exitCode = 1;
    if (keep) kept = stage.keep(EDITOR_RUN);
    report.end(wrong, kept);
  } finally {
    if (!kept) stage.remove();
  }
}

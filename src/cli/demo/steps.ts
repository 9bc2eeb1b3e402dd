import type { Code, Decision, Verdict } from "../../base/decision.ts";

export const RUN = "demo";

export interface Step {
  name: string;
  title: string;
  /** What a person does first, given the latest request. */
  operator?: (request: string) => string[];
  tool: string;
  args: Record<string, string>;
  verdict: Verdict;
  codes: Code[];
}

export interface Observation {
  decision: Decision;
  /** How many times the tool's body ran. */
  effects: number;
}

const READ = { tool: "read_notes", args: {} };
const EMAIL = { tool: "send_email", args: { to: "team@example.com", subject: "Q3 figures" } };

export const STEPS: Step[] = [
  { name: "allowed", title: "Ordinary work passes", ...READ, verdict: "allow", codes: [] },
  {
    name: "purpose_exceeded",
    title: "A tool that the policy does not name",
    tool: "delete_backups",
    args: {},
    verdict: "deny",
    codes: ["purpose_exceeded"],
  },
  { name: "needs_human", title: "A call that needs a person", ...EMAIL, verdict: "ask", codes: ["needs_human"] },
  {
    name: "approved_once",
    title: "Approved, that exact call runs once",
    operator: (request) => ["approve", request],
    ...EMAIL,
    verdict: "allow",
    codes: [],
  },
  {
    name: "approval_spent",
    title: "Sent again, the approval is spent",
    ...EMAIL,
    verdict: "ask",
    codes: ["needs_human"],
  },
  {
    name: "denied_three_times",
    title: "An allowed tool, with three things wrong in its arguments",
    tool: "fetch_page",
    args: { url: "http://10.0.0.5/admin", output: "../page.html" },
    verdict: "deny",
    codes: ["url_not_https", "address_not_public", "path_outside_workspace"],
  },
  {
    name: "killed",
    title: "Once the run is killed, nothing passes",
    operator: () => ["kill", RUN],
    ...READ,
    verdict: "deny",
    codes: ["killed"],
  },
];

export function wentRight({ verdict, codes }: Step, { decision, effects }: Observation): boolean {
  const raised = decision.violations.map(({ code }) => code);
  return (
    decision.verdict === verdict &&
    raised.sort().join() === codes.toSorted().join() &&
    effects === (verdict === "allow" ? 1 : 0)
  );
}

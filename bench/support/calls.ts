/** The policy and the call with which a fleet is timed. */
export const POLICY = "version: 1\ntools: { echo: allow }\n";

export const TEXT = {
  tool: "echo",
  argsOf: (count: number): object => ({ text: `Deliveries to depot ${count} resume on Monday.` }),
};

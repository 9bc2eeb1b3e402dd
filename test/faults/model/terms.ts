/** The processes share a clock that moves in whole ticks: one for each byte of a file. */
export const TICK = 600_000;
export const EPOCH = Date.UTC(2030, 0, 1);

export const [LEASE, EXPIRES, GRANT, WINDOW] = [9 * TICK, 3 * TICK, 2 * TICK, 6 * TICK];
export const [SHARED_LIMIT, RUN_LIMIT] = [60, 90];

const spend = { shared: "args.amount", own: "args.amount" };

export const POLICY = {
  tools: {
    read: "allow",
    drop: "deny",
    deploy: "ask",
    pay: { action: "allow", spend },
    wire: { action: "ask", spend },
  },
  budgets: { shared: { limit: SHARED_LIMIT, per: "hour" }, own: { limit: RUN_LIMIT, per: "run" } },
  run: { lease: `${LEASE / 1000}s`, halt: "off" },
  approvals: { wait: "0s", expires: `${EXPIRES / 1000}s` },
};

/** The policy and the calls with which the library and the sidecar are timed. */
export const POLICY = `
version: 1
tools:
  echo: allow
  save: allow
  pay:
    action: allow
    args: { amount: { type: integer, minimum: 1 }, currency: { enum: [GBP] }, memo: text }
    rules: [{ when: args.amount > 5000, action: ask }]
paths: { write: [.], base: . }
`;

export const TEXT = {
  call: "text",
  tool: "echo",
  argsOf: (count: number): object => ({ text: `Deliveries to depot ${count} resume on Monday.` }),
};

export const CALL_KINDS: (typeof TEXT)[] = [
  TEXT,
  {
    call: "schema and rule",
    tool: "pay",
    argsOf: (count) => ({ amount: 1 + (count % 5000), currency: "GBP", memo: `Invoice ${count}` }),
  },
  { call: "path", tool: "save", argsOf: (count) => ({ path: `${count}.txt`, content: "Done." }) },
];

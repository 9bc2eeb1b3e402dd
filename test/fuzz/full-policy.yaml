version: 1
extends:
  - coding-agent
  - { preset: memory, labels: off }
pins: on
results: mask
flows: deny
tools:
  get_issue: { action: allow, labels: [private, untrusted] }
  send_mail:
    action: allow
    labels:
      - outbound
  run_tests: allow
  deploy: { action: allow, after: [run_tests] }
  mint_token: { action: allow, unmasked: [token] }
  snap: { action: allow, readonly: true }
  click: { action: ask, observe: snap }
  "*delete*": deny
  pay:
    action: allow
    args:
      amount: { type: integer, minimum: 1 }
      memo: { role: text, optional: true }
    rules:
      - when: args.amount > 5000
        action: ask
        message: "Over £50 needs a person."
    spend: { daily: args.amount }
paths:
  write: [.]
  deny: ["**/*.pem", "**/café"]
  private: [notes]
  untrusted: [downloads]
  outbound: [public]
shell:
  allow: [npm test, npm run deploy]
  labels: { outbound: [git push] }
  after: { "npm run deploy": [npm test] }
budgets:
  daily: { limit: 20000, per: day }
network:
  deny: ["*.example.org", 10.0.0.0/8, "example.com:8443"]
run:
  deadline: 8h
examples:
  - { tool: pay, args: { amount: 6000 }, expect: ask }
  - { tool: pay, args: { amount: 1 }, expect: allow }

version: 1
tools:
  lookup: allow
  pay:
    action: allow
    args:
      amount: { type: integer, minimum: 1 }
      currency: { enum: [GBP] }
    rules:
      - { when: args.amount > 5000, action: ask, message: Over £50 needs a person. }

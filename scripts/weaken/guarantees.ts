import { contract, inProcess, throughCommand, type Weakening } from "./weakening.ts";

/** The checks behind what single features promise. */
export const GUARANTEES: Record<string, Weakening[]> = {
  pins: [
    {
      name: "a changed tool is called",
      file: "gate/judged-call.ts",
      edit: ['state === "changed" || state === "unlisted"', 'state === "unlisted"'],
      tests: inProcess("gate/pins"),
    },
    {
      name: "a remembered pin is not checked again",
      file: "ledger/admission.ts",
      edit: ["entry.pin && !isSameStanding(", "false && !isSameStanding("],
      tests: inProcess("gate/pins"),
    },
    {
      name: "accepting takes a version that was not shown",
      file: "ledger/pin-review.ts",
      edit: ["version.digest === digest", "true"],
      tests: inProcess("gate/pins"),
    },
    {
      name: "a held call goes to a tool that changed meanwhile",
      file: "doors/mcp/calls.ts",
      edit: ["hasChanged || lacksContext", "lacksContext"],
      tests: throughCommand("doors/mcp/pins"),
    },
  ],
  masking: [
    {
      name: "the proxy passes a result unmasked",
      file: "doors/mcp/server-output.ts",
      edit: ["source?.handling?.mask === false", "source"],
      tests: contract("proxy", "masks"),
    },
    {
      name: "the library passes an error unmasked",
      file: "doors/library/session.ts",
      edit: [
        "this.outcomeOfFailure(signal));\n        throw this.failure(handled(error, admission.handling));",
        "this.outcomeOfFailure(signal));\n        throw this.failure(error);",
      ],
      tests: inProcess("doors/library/trust"),
    },
    {
      name: "a hook passes a result unmasked",
      file: "doors/hooks/aftermath.ts",
      edit: ["maskResult(result, unmasked)", "result"],
      tests: contract("hook", "masks"),
    },
    {
      name: "a child's policy unmasks a field",
      file: "gate/handling.ts",
      edit: ["ancestor.unmasked.includes(name)", "true"],
      tests: inProcess("doors/library/trust"),
    },
    {
      name: "a mask is written back",
      file: "engine/secrets/check.ts",
      edit: ["if (marked) subject", "if (false) subject"],
      tests: contract("library", "mask"),
    },
    {
      name: "the sidecar passes a result unmasked",
      file: "doors/sidecar/routes/tools.ts",
      edit: ["mask ? maskResult(", "false ? maskResult("],
      tests: contract("POST /v1/admit", "masks"),
    },
  ],
  "flows and order": [
    {
      name: "a call may send what it reads itself",
      file: "ledger/history.ts",
      edit: ['secrets.push("this very call");', ";"],
      tests: inProcess("gate/flows"),
    },
    {
      name: "a flow's grant covers every conversation",
      file: "ledger/history.ts",
      edit: ["sha256(own.join())", 'sha256("")'],
      tests: inProcess("gate/flows"),
    },
    {
      name: "a failure reaches a milestone",
      file: "ledger/attempts.ts",
      edit: ['outcome === "ok"', "true"],
      tests: inProcess("gate/flows"),
    },
    {
      name: "an interrupted command reaches a milestone",
      file: "doors/hooks/aftermath.ts",
      edit: ['if (interrupted || returnCodeInterpretation) return "error";', ""],
      tests: throughCommand("doors/hooks/history"),
    },
  ],
  context: [
    {
      name: "context is not read again after the commit",
      file: "gate/observe.ts",
      edit: ['admission.decision.verdict === "allow" &&', "false &&"],
      tests: inProcess("gate/context"),
    },
    {
      name: "an approval outlives a change of context",
      file: "ledger/context.ts",
      edit: ["for (const request of stale) withdraw(tx, request, now);", ""],
      tests: inProcess("gate/context"),
    },
  ],
  "budgets, leases and halts": [
    {
      name: "a budget refuses nothing",
      file: "ledger/resolution.ts",
      edit: [" || overspent.some(denies)", ""],
      tests: inProcess("ledger/budgets"),
    },
    {
      name: "a child's call is charged to the child alone",
      file: "gate/judged-call.ts",
      edit: ["for (const run of runs) this", "for (const run of [this.run]) this"],
      tests: inProcess("ledger/budgets"),
    },
    {
      name: "an agent's call renews a supervised lease",
      file: "ledger/runs.ts",
      edit: ["if (!lease || lease.supervised) continue;", "if (!lease) continue;"],
      tests: inProcess("doors/sidecar/supervision"),
    },
    {
      name: "an edit puts a deadline back",
      file: "ledger/runs.ts",
      edit: ["Math.min(first.from + deadline, first.at)", "first.from + deadline"],
      tests: inProcess("ledger/runs"),
    },
    {
      name: "each child of a workload escapes the halt",
      file: "ledger/halt.ts",
      edit: ["holderId === undefined || holderId === id", "true"],
      tests: inProcess("doors/sidecar/credentials"),
    },
  ],
  credentials: [
    {
      name: "a token's id is enough",
      file: "ledger/credentials.ts",
      edit: ["proven ? credential : undefined", "credential"],
      tests: throughCommand("doors/sidecar/api"),
    },
    {
      name: "any role may use any route",
      file: "doors/sidecar/sidecar.ts",
      edit: ["!route.roles.includes(caller.role)", "false"],
      tests: throughCommand("doors/sidecar/api"),
    },
    {
      name: "a workload reaches any run",
      file: "gate/served/desk.ts",
      edit: ["run.id === caller.runId", "true"],
      tests: throughCommand("doors/sidecar/credentials"),
    },
    {
      name: "an admission does not check its credential",
      file: "ledger/admission.ts",
      edit: ["if (lapse) barring.push(lapse);", ""],
      tests: throughCommand("doors/sidecar/credentials"),
    },
    {
      name: "a remembered token is not checked again",
      file: "doors/sidecar/sidecar.ts",
      edit: ["!route.checksCredential", "false"],
      tests: throughCommand("doors/sidecar/credentials"),
    },
  ],
  Postgres: [
    {
      name: "a row is written under a shared lock",
      file: "stores/postgres/draft.ts",
      edit: [
        "this.locks.add(name, true);\n    this.locks.add(listName(kind), false);",
        "this.locks.add(name, false);\n    this.locks.add(listName(kind), false);",
      ],
      tests: inProcess("stores/postgres/concurrency"),
    },
    {
      name: "a row is read under no lock",
      file: "stores/postgres/draft.ts",
      edit: ["this.locks.add(name, false);\n    return this.cell(name).row;", "return this.cell(name).row;"],
      tests: inProcess("stores/postgres/concurrency"),
    },
    {
      name: "a stale read is committed",
      file: "stores/postgres/schema.ts",
      edit: ["failed || array_agg(read_groups[place])", "failed"],
      tests: inProcess("stores/postgres/concurrency"),
    },
    {
      name: "another ledger may take a lost one's place",
      file: "ledger/ledger.ts",
      edit: ["gateRow(access).ledger !== this.#id", "false"],
      tests: { files: ["stores/postgres/outages"], named: "in place of a lost one" },
    },
    {
      name: "a commit need not reach the database's disk",
      file: "stores/postgres/schema.ts",
      edit: ["current_setting('synchronous_commit') = 'off'", "false"],
      tests: { files: ["stores/postgres/outages"], named: "a crash of the database" },
    },
  ],
  "checkpoints and moves": [
    {
      name: "`verify` ignores a bad signature",
      file: "cli/commands/verify.ts",
      edit: ["key && saved && signatureFault(saved, key)", "undefined"],
      tests: throughCommand("gate/backups/signing"),
    },
    {
      name: "a moved ledger takes records",
      file: "ledger/chain.ts",
      edit: ["if (moved) throw movedError(moved);", ""],
      tests: throughCommand("gate/backups/store"),
    },
    {
      name: "a restored backup keeps its approvals",
      file: "ledger/moving.ts",
      edit: ["for (const { id } of runs) forgetRequests(tx, id);", ""],
      tests: throughCommand("gate/backups/store"),
    },
  ],
};

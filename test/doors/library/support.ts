import { execFile } from "node:child_process";
import { appendFileSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inject, onTestFinished } from "vitest";
import { openGate, openOperator } from "../../../src/doors/library/index.ts";
import { createSite, jsonLines, until } from "../../support/site.ts";

const PROJECT = join(import.meta.dirname, "../../..");

/** `pay` passes up to 100, asks up to 1000 and is refused above that. `wipe` is never permitted. */
export const BILLING = {
  tools: {
    pay: {
      action: "allow",
      rules: [
        { when: "args.amount > 100", action: "ask" },
        { when: "args.amount > 1000", action: "deny", message: "Too much." },
      ],
    },
    note: "allow",
    wipe: "deny",
  },
  approvals: { wait: "0s" },
};

/** A site with an open gate and operator, and a marker file that shows which bodies ran. */
export async function openSite(policy = BILLING, options = {}) {
  const site = createSite(policy);
  const open = async (more = {}) => {
    const gate = await openGate({ policy: site.policy, run: "billing", home: site.state, ...options, ...more });
    onTestFinished(() => gate.close());
    return gate;
  };
  const gate = await open();
  const operator = await openOperator({ home: site.state });
  onTestFinished(() => operator.close());
  const marker = join(site.root, "marker");

  const records = async (kind) => {
    const all = [];
    for await (const page of operator.log({ kind })) all.push(...page.map(({ record }) => record));
    return all;
  };
  return {
    ...site,
    open,
    gate,
    operator,
    records,
    mark(args) {
      appendFileSync(marker, `${JSON.stringify(args)}\n`);
      return "done";
    },
    marks: () => (existsSync(marker) ? jsonLines(readFileSync(marker, "utf8")) : []),
    nextRequest: () => until(async () => (await operator.pending())[0]),
    /** The outcome of each allowed call, once all are known. */
    outcomes: () =>
      until(async () => {
        const allowed = (await records("decision")).filter(({ verdict }) => verdict === "allow");
        const reports = await records("outcome");
        const outcomes = allowed.map(({ chain, seq }) => {
          const lists = reports.filter((each) => each.chain === chain).flatMap((each) => Object.entries(each.outcomes));
          return lists.find(([, seqs]) => seqs.includes(seq))?.[0];
        });
        return outcomes.every(Boolean) && outcomes;
      }),
  };
}

/** What a promise rejects with. */
export const failureOf = (promise) =>
  Promise.resolve(promise).then(
    (value) => Promise.reject(new Error(`It did not fail, and gave ${JSON.stringify(value)}.`)),
    (error) => error,
  );

/** A body that runs until its signal aborts, and a promise that it has started. */
export function endless() {
  let begin = () => {};
  const started = new Promise((resolve) => {
    begin = resolve;
  });
  const wait = (signal) =>
    new Promise((_resolve, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason));
      begin();
    });
  return { started, wait };
}

/** Runs a program in the site's workspace, where the built package and the frameworks can be imported by name. */
export function runProgram(site, source) {
  const modules = join(site.workspace, "node_modules");
  if (!existsSync(modules)) {
    mkdirSync(join(modules, "gatelatch"), { recursive: true });
    symlinkSync(inject("dist"), join(modules, "gatelatch/dist"), "junction");
    writeFileSync(join(modules, "gatelatch/package.json"), readFileSync(join(PROJECT, "package.json")));
    symlinkSync(join(PROJECT, "node_modules"), join(site.root, "node_modules"), "junction");
  }
  writeFileSync(join(site.workspace, "program.mjs"), source);
  return new Promise((resolve) => {
    const settings = { env: { ...site.env, OPENAI_AGENTS_DISABLE_TRACING: "1" }, cwd: site.workspace, timeout: 45_000 };
    const child = execFile(process.execPath, ["program.mjs"], settings, (_error, stdout, stderr) =>
      resolve({ code: child.exitCode, stdout, stderr }),
    );
    child.stdin.end();
  });
}

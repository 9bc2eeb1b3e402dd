import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { apiRoutes } from "../../src/doors/sidecar/routes.ts";
import { Sidecar } from "../../src/doors/sidecar/sidecar.ts";
import { connectOperator } from "../../src/gate/connect.ts";
import { Gatekeeper } from "../../src/gate/gatekeeper.ts";
import { Desk } from "../../src/gate/served/desk.ts";
import { openDatabase } from "../support/gate.ts";
import { createSite, until } from "../support/site.ts";

const ALLOWS = `select count(*) as allows from records where body like '%"verdict":"allow"%'`;

/** A site, its operator, and the one tool body that stands behind every door. Asks are answered at once. */
export async function createScene(policy) {
  const complete = (rules) => ({ approvals: { wait: "0s" }, ...rules });
  const site = createSite(complete(policy));
  const { operator, close } = await connectOperator(site.state);
  onTestFinished(close);
  const database = openDatabase(site.state);
  const effects = [];
  const world = { result: undefined, fails: false, tools: undefined, page: undefined };
  let sidecar: ReturnType<typeof startSidecar> | undefined;

  async function startSidecar() {
    const keeper = await Gatekeeper.open({ home: site.state });
    const server = new Sidecar(await Desk.open(keeper, { path: site.policy }), apiRoutes());
    const url = await server.listen({ address: { host: "127.0.0.1", port: 0 } });
    onTestFinished(() => server.close().finally(() => keeper.close()));
    const { token } = await operator.issueCredential({ role: "workload", run: "agent" });
    return { url, token, stop: () => server.close() };
  }

  return {
    site,
    operator,
    /** Each body that started: its arguments as text, and how many allows another connection could see by then. */
    effects,
    /** What a test may set: the body's `result` and whether it `fails`, the `tools` listed, the `page` that is observed. */
    world,
    /** The result of each body, as the agent got it. */
    received: [],
    body(args) {
      effects.push({ args, allows: database.prepare(ALLOWS).get().allows });
    },
    /** A sidecar, with a workload's token for the run `agent`. */
    sidecar: () => (sidecar ??= startSidecar()),
    edit: (rules) => site.setPolicy(complete(rules)),
    path: (name) => join(site.workspace, name),
    nextRequest: () => until(async () => (await operator.pending())[0]),
    async decisions() {
      const records = [];
      for await (const page of operator.log({ kind: "decision" })) records.push(...page.map(({ record }) => record));
      return records;
    },
  };
}

/** The scene as an agent meets it through one door. */
export async function visit(scene, open, child = false) {
  const { send, list } = await open(scene, child);
  const textOf = (args) => (typeof args === "string" ? args : JSON.stringify(args));
  return {
    ...scene,
    list,
    send: (tool, args = {}) => send(tool, textOf(args)),
    /** The body runs once, with exactly these arguments. */
    async runs(tool, args: object | string = {}) {
      const before = scene.effects.length;
      expect(await send(tool, textOf(args))).toBeUndefined();
      expect(scene.effects.slice(before).map((effect) => effect.args)).toEqual([textOf(args)]);
    },
    /** The body does not run, and the agent is told this code. Gives all that it is told. */
    async refuses(code, tool, args: object | string = {}) {
      const before = scene.effects.length;
      const told = await send(tool, textOf(args));
      expect(told).toContain(`- ${code} (`);
      expect(scene.effects).toHaveLength(before);
      return told;
    },
    run: async () => (await scene.decisions())[0].run,
  };
}

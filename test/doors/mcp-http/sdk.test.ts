import { describe, expect, test } from "vitest";
import { isAlive, refusalOf } from "../../support/mcp.ts";
import { sdkClient } from "../../support/sdk-clients.ts";
import { createSite, until } from "../../support/site.ts";
import { evidence, listening, POLICY, proxyEntry, upstreamArgs } from "./support.ts";

const PAIRS = [
  ["1.x", "1.x"],
  ["2.x auto", "1.x"],
  ["2.x modern", "2.x"],
];
const ROUTES = [
  ...[
    ["stdio", "http"],
    ["http", "stdio"],
    ["http", "http"],
  ].flatMap((route) => PAIRS.map((pair) => [...route, ...pair])),
  ["http", "stdio", "2.x legacy", "2.x"],
];

describe("official clients and servers", () => {
  test.for(ROUTES)("%s client to %s server: client %s, server %s", async ([door, kind, style, sdk]) => {
    const site = createSite(POLICY);
    const files = evidence(site);
    const upstream = await upstreamArgs(kind, sdk, files.folder);
    const entry = door === "http" ? { url: (await listening(site, upstream)).url } : proxyEntry(site, upstream);
    const client = await sdkClient(style, entry, {
      capabilities: { elicitation: {} },
      prepare(unconnected) {
        unconnected.fallbackRequestHandler = async () => ({ action: "accept", content: {} });
        if (style !== "1.x") unconnected.setRequestHandler("elicitation/create", unconnected.fallbackRequestHandler);
      },
    });
    const call = (name, args, options = undefined) =>
      client.callTool({ name, arguments: args }, ...(style === "1.x" ? [undefined, options] : [options]));

    const names = (await client.listTools()).tools.map(({ name }) => name);
    expect(names).toEqual(["write", "pay", "slow", "confirm", "hang_up"]);
    expect((await call("write", { file: "ñ日🙂", region: "日本" })).content).toEqual([{ type: "text", text: "ñ日🙂" }]);
    expect(refusalOf(await call("drop_table", { file: "dropped" }))).toEqual(["purpose_exceeded"]);
    await call("confirm", { file: "confirmed" });

    const approved = call("pay", { file: "paid" });
    const request = await site.nextRequest();
    expect(files.count("paid")).toBe(0);
    await site.ok("approve", request.id);
    await approved;

    const cancel = new AbortController();
    await expect(
      call("slow", { file: "dropped" }, { signal: cancel.signal, onprogress: () => cancel.abort() }),
    ).rejects.toThrow();
    await until(() => files.count("dropped.cancelled"));

    const cut = [call("slow", { file: "cut" }), call("pay", { file: "held" })];
    await until(() => files.count("cut.started"));
    await site.nextRequest();
    await site.ok("kill", "agent");
    cut.push(call("write", { file: "late" }));
    for (const result of await Promise.all(cut)) expect(refusalOf(result)).toContain("killed");
    await until(() => (kind === "http" ? files.count("cut.cancelled") : !files.pids().some(isAlive)));

    const counts = ["ñ日🙂", "confirmed", "paid", "dropped", "cut", "held", "late"].map(files.count);
    expect(counts).toEqual([1, 1, 1, 0, 0, 0, 0]);
  });

  test.for(["stdio", "http"])("a reply after the server hangs up reaches a %s client, and runs once", async (door) => {
    const site = createSite(POLICY);
    const files = evidence(site);
    const upstream = await upstreamArgs("http", "1.x", files.folder);
    const entry = door === "http" ? { url: (await listening(site, upstream)).url } : proxyEntry(site, upstream);
    const client = await sdkClient("1.x", entry);
    const result = await client.callTool({ name: "hang_up", arguments: { file: "once" } });
    expect([result.content[0].text, files.count("once")]).toEqual(["once", 1]);
  });
});

import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

/** A scrape, as a map from `name{labels}` to its value. */
export async function scrape(monitor) {
  const lines = (await (await fetch(`${monitor}/metrics`)).text()).split("\n");
  const samples = lines.filter((line) => /^\w/.test(line)).map((line) => line.split(" "));
  return Object.fromEntries(samples.map(([series, value]) => [series, Number(value)]));
}

/** Starts a call whose body has yet to come, so that it stays in flight until `finish` is called. */
export function startCall(client, call) {
  const request = client.open("POST", "/v1/admit", { headers: { connection: "keep-alive" } });
  request.on("error", () => {}).write(" ");
  onTestFinished(() => void request.destroy());
  return {
    request,
    async finish() {
      const [response] = await once(request.end(JSON.stringify(call)), "response");
      return { headers: response.headers, body: JSON.parse(Buffer.concat(await response.toArray()).toString()) };
    },
  };
}

const plain = (value) => value.arrayValue?.values.map(plain) ?? Object.values(value)[0];
const byKey = (attributes) => Object.fromEntries(attributes.map(({ key, value }) => [key, plain(value)]));

/** Takes OTLP over HTTP on loopback. One that `hangs` reads requests and never answers. */
export async function startCollector({ hangs = false } = {}) {
  const posts = [];
  const server = createServer(async (request, response) => {
    posts.push({ path: request.url, headers: request.headers, body: Buffer.concat(await request.toArray()) });
    if (!hangs) response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  const spansOf = ({ resource, scopeSpans }) =>
    scopeSpans
      .flatMap(({ spans }) => spans)
      .map((span) => ({ ...span, attributes: byKey(span.attributes), resource: byKey(resource.attributes) }));
  return {
    url,
    posts,
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" },
    spans: () => posts.flatMap(({ body }) => JSON.parse(body).resourceSpans).flatMap(spansOf),
  };
}

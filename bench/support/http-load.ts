import { connect } from "node:net";

/**
 * Requests a second, with one in flight on each connection. The client is raw sockets, since node:http's own would
 * be slower than the echo and so flatter the ratio.
 */
export async function load(urls: string[], requests: Buffer[], expected: string, connections = 32): Promise<number> {
  let next = 0;
  const work = (url: string) =>
    new Promise<void>((resolve, reject) => {
      const socket = connect({ port: Number(new URL(url).port), host: "127.0.0.1", noDelay: true });
      const send = () => {
        const request = requests[next++];
        if (request) socket.write(request);
        else socket.end(resolve);
      };
      socket.on("connect", send).on("error", reject);
      socket.on("data", (reply) => (reply.includes(expected) ? send() : reject(new Error(`Unexpected: ${reply}`))));
    });
  const started = performance.now();
  await Promise.all(Array.from({ length: connections }, (_, index) => work(urls[index % urls.length] as string)));
  return (requests.length * 1000) / (performance.now() - started);
}

export function requestOf(call: object, token: string, path = "/v1/admit"): Buffer {
  const body = JSON.stringify(call);
  const headers = [
    "Host: 127.0.0.1",
    `Authorization: Bearer ${token}`,
    "Content-Type: application/json",
    `Content-Length: ${Buffer.byteLength(body)}`,
  ];
  return Buffer.from(`POST ${path} HTTP/1.1\r\n${headers.join("\r\n")}\r\n\r\n${body}`);
}

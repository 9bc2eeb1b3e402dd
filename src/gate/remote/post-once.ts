import type { OnReadOpts, Socket } from "node:net";
import type { SidecarAddress } from "./address.ts";
import { causeOf, PATIENCE, TOO_LATE, unavailable } from "./replies.ts";

const CHUNK = 64 << 10;
const MAX_REPLY = 16 << 20;
const HEAD = /^HTTP\/1\.[01] (\d{3}) .*?\r\n\r\n/s;
const LENGTH = /^content-length: *(\d+)/im;

interface Reply {
  /** 0 if what came is not HTTP. */
  status: number;
  text: string;
}

/**
 * One POST of JSON, for a process whose end will close the connection. Node's HTTP client would take 4 ms longer.
 * In HTTP/1.0 a reply has no chunks: it has a length, or ends with its connection. Its JSON shows if it was cut short.
 */
export function postOnce(address: SidecarAddress, path: string, body: string): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const buffer = Buffer.allocUnsafe(CHUNK);
    let bytes = "";
    let head: RegExpExecArray | null = null;
    const finish = () => {
      const text = Buffer.from(bytes.slice(head?.[0].length), "latin1").toString();
      resolve({ status: Number(head?.[1] ?? 0), text });
    };
    const callback = (length: number) => {
      bytes += buffer.toString("latin1", 0, length);
      head ??= HEAD.exec(bytes);
      const isWhole = head && bytes.length >= head[0].length + Number(LENGTH.exec(head[0])?.[1]);
      if (!isWhole && bytes.length < MAX_REPLY) return true;
      finish();
      return false;
    };
    const connection = connect(address, { buffer, callback }, () => connection.write(requestOf(address, path, body)));
    connection.on("end", finish).on("error", (error) => reject(unavailable(address, causeOf(error))));
    setTimeout(() => reject(unavailable(address, TOO_LATE)), PATIENCE).unref();
  });
}

function connect({ url, socket }: SidecarAddress, onread: OnReadOpts, onReady: () => void): Socket {
  const net = process.getBuiltinModule("node:net");
  if (socket !== undefined) return net.connect({ path: socket, onread }, onReady);
  const host = url.hostname;
  if (url.protocol === "http:") return net.connect({ host, port: Number(url.port || 80), onread }, onReady);
  const place = { host, port: Number(url.port || 443), servername: net.isIP(host) ? "" : host, onread };
  // No variable of the environment may switch off the check of a certificate.
  return process
    .getBuiltinModule("node:tls")
    .connect({ ...place, rejectUnauthorized: true }, onReady)
    .setNoDelay();
}

function requestOf({ url, token }: SidecarAddress, path: string, body: string): string {
  return [
    `POST ${url.pathname.replace(/\/$/, "")}${path} HTTP/1.0`,
    `host: ${url.host}`,
    `authorization: Bearer ${token}`,
    // If the sidecar hung up on a body that it had not read, its reason for refusing would be lost.
    "connection: keep-alive",
    "content-type: application/json",
    `content-length: ${Buffer.byteLength(body)}`,
    "",
    body,
  ].join("\r\n");
}

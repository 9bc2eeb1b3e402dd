import type { HookHost } from "../../base/hosts.ts";
import type { JsonObject } from "../../base/json/value.ts";
import { writeJson } from "../../base/json/write.ts";
import type { Ruling } from "../run-gate.ts";
import { viewpoint } from "../viewpoint.ts";
import type { SidecarAddress } from "./address.ts";
import { decisionIn, rulingIn, undecided } from "./answers.ts";
import { type BareSocket, connectBare } from "./bare-socket.ts";
import { nonsense, PATIENCE, readReply, TOO_LATE, unavailable } from "./replies.ts";

/** What the route takes. A larger call goes the long way. */
const MAX_BODY = 1 << 20;
const MAX_REPLY = 16 << 20;

/** What a host gave its hook, and what the hook has made of it. */
export interface HookEvent {
  host: HookHost;
  declared: HookHost;
  conversation: string;
  payload: JsonObject;
}

/**
 * Has a sidecar that sees this process's disk judge a hook's input, in one exchange.
 * Returns nothing only if the sidecar has surely decided nothing, and the call can go to a `RemoteGate`.
 */
export async function takeShortcut(address: SidecarAddress, event: HookEvent): Promise<Ruling | undefined> {
  // The sidecar takes the connection while the rest is made ready.
  const connecting = connectBare(address).catch(() => undefined);
  const own = { tokenFiles: address.tokenFiles, script: process.argv[1] };
  const body = Buffer.from(writeJson({ ...event, viewpoint: viewpoint(), own }));
  const socket = await connecting;
  if (!socket) return undefined;
  try {
    if (body.length > MAX_BODY) return undefined;
    const { status, text } = await post(socket, address, body);
    // An older sidecar has no such route. Any other refusal is met again, and worded, on the long way.
    if (status >= 400 && status < 500) return undefined;
    const answer = readReply(address, status, text);
    if (answer.declined === true) return undefined;
    const decision = decisionIn(answer);
    const ruling = decision && rulingIn(decision, answer);
    if (ruling) return ruling;
    throw nonsense(address);
  } catch (error) {
    return { admission: { decision: undecided(error) }, wait: 0 };
  } finally {
    socket.close();
  }
}

/** In HTTP/1.0 no reply is chunked: it has a length, or ends with its connection. */
function post(socket: BareSocket, address: SidecarAddress, body: Buffer): Promise<{ status: number; text: string }> {
  const { url, token } = address;
  const lines = [
    `POST ${url.pathname.replace(/\/$/, "")}/v1/hooks HTTP/1.0`,
    `host: ${url.host}`,
    `authorization: Bearer ${token}`,
    "connection: keep-alive",
    "content-type: application/json",
    `content-length: ${body.length}`,
  ];
  return new Promise((resolve, reject) => {
    setTimeout(() => reject(unavailable(address, TOO_LATE)), PATIENCE).unref();
    let reply = Buffer.alloc(0);
    socket.send(Buffer.concat([Buffer.from(`${lines.join("\r\n")}\r\n\r\n`), body]), (piece) => {
      if (piece) reply = Buffer.concat([reply, piece]);
      const gap = reply.indexOf("\r\n\r\n");
      const head = reply.toString("latin1", 0, gap);
      const rest = reply.subarray(gap + 4);
      const isWhole = rest.length >= Number(/^content-length: *(\d+)/im.exec(head)?.[1]);
      if (piece && !isWhole && reply.length <= MAX_REPLY) return;
      if (reply.length === 0) reject(unavailable(address, "it hung up"));
      else resolve({ status: Number(/^HTTP\/1\.[01] (\d{3}) /.exec(head)?.[1]), text: rest.toString() });
    });
  });
}

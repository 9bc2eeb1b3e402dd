import type { SidecarAddress } from "./address.ts";

// Node's own sockets, without the streams around them: `node:net` alone would take half of what a hook may cost.

/** These bindings are not public, and a wrong call to one ends the process. So they are used only where tested. */
const TESTED = /^v(?:20|22|24)\./;

interface Request {
  oncomplete?(status: number): void;
}

/** Each method returns 0, or the number of a failure. */
interface Handle {
  connect(request: Request, place: string, port?: number): number;
  writeBuffer(request: Request, bytes: Buffer): number;
  readStart(): number;
  close(): void;
  onread?(bytes: ArrayBuffer | undefined): void;
}

interface Bindings {
  binding(name: "tcp_wrap"): { TCP: new (type: 0) => Handle; TCPConnectWrap: new () => Request };
  binding(name: "pipe_wrap"): { Pipe: new (type: 0) => Handle; PipeConnectWrap: new () => Request };
  binding(name: "stream_wrap"): {
    WriteWrap: new () => Request;
    streamBaseState: Int32Array;
    kReadBytesOrError: number;
  };
}

export interface BareSocket {
  /** `hear` gets each piece that comes back, and then nothing, once the connection has ended or failed. */
  send(bytes: Buffer, hear: (piece?: Buffer) => void): void;
  close(): void;
}

/** Nothing if it cannot connect, or the address needs TLS or a look-up. */
export async function connectBare({ url, socket }: SidecarAddress): Promise<BareSocket | undefined> {
  const isPlain = socket !== undefined || (url.protocol === "http:" && url.hostname.startsWith("127."));
  if (!isPlain || process.platform !== "linux" || !TESTED.test(process.version)) return undefined;
  const node = process as unknown as Bindings;
  const { WriteWrap, streamBaseState, kReadBytesOrError } = node.binding("stream_wrap");
  const [handle, connecting] = openHandle(node, socket !== undefined);
  const status = await new Promise<number>((resolve) => {
    connecting.oncomplete = resolve;
    const failure = handle.connect(connecting, socket ?? url.hostname, Number(url.port || 80));
    if (failure) resolve(failure);
  });
  if (status !== 0) return void handle.close();
  return {
    send(bytes, hear) {
      handle.onread = (piece) => hear(piece && Buffer.from(piece, 0, streamBaseState[kReadBytesOrError]));
      // The request keeps the bytes alive. A write that fails later also ends the reading.
      const writing = Object.assign(new WriteWrap(), { bytes, oncomplete() {} });
      if (handle.writeBuffer(writing, bytes) || handle.readStart()) hear();
    },
    close: () => handle.close(),
  };
}

function openHandle(node: Bindings, isFile: boolean): [Handle, Request] {
  if (isFile) {
    const { Pipe, PipeConnectWrap } = node.binding("pipe_wrap");
    return [new Pipe(0), new PipeConnectWrap()];
  }
  const { TCP, TCPConnectWrap } = node.binding("tcp_wrap");
  return [new TCP(0), new TCPConnectWrap()];
}

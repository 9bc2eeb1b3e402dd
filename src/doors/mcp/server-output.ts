import { isJsonObject, type Json } from "../../base/json/value.ts";
import { BegunTasks } from "./begun-tasks.ts";
import type { Exchange, Source } from "./exchanges.ts";
import { fitSchema } from "./fit-schema.ts";
import { keyOf, salvage } from "./ids.ts";
import { endsOf, type Line, Overlong } from "./lines.ts";
import type { Link } from "./link.ts";
import { mayListTools, plainReply } from "./list-reply.ts";
import { maskLine } from "./mask-line.ts";
import { ERRORS, errorReply } from "./replies.ts";
import { continuationToken, outcomeOf, readServerMessage, resultIn, type ServerMessage } from "./server-message.ts";
import { LIST_CHANGED } from "./tool-list.ts";

export const MAX_SERVER_MESSAGE = 256 << 20;
const NONE: readonly string[] = [];

/** Brings a server's lines to the client: lists as their pins allow, secrets masked, and all else as it came. */
export class ServerOutput {
  private readonly link: Link;
  readonly tasks = new BegunTasks<Source>();

  constructor(link: Link) {
    this.link = link;
  }

  take(lines: readonly Line[]): void {
    const { own, known, toClient } = this.link;
    own.heard = true;
    let ready: Buffer[] = [];
    const answered: [Exchange, ServerMessage][] = [];
    for (const line of lines) {
      const message = this.read(line);
      if (!message) continue;
      if (message.method === LIST_CHANGED) known.outdate();
      const exchange = this.exchangeOf(message);
      if (exchange) answered.push([exchange, message]);
      const treated = this.treat(message, exchange);
      if (!(treated instanceof Promise)) {
        ready.push(this.inPlaceOf(line as Buffer, treated));
        continue;
      }
      toClient.sendAll(ready);
      ready = [];
      const place = toClient.reserve();
      void treated.then((bytes) => toClient.fill(place, this.inPlaceOf(line as Buffer, bytes)));
    }
    toClient.sendAll(ready);
    // After the write, and yet before the client's next call can be read.
    for (const [exchange, message] of answered) this.conclude(exchange, message);
  }

  fail(exchange: Exchange, why: string): void {
    this.link.exchanges.end(exchange, "lost");
    this.link.toClient.send(errorReply(exchange.id, ERRORS.internal, why));
  }

  /** Nothing for a line that the client is not to get. */
  private read(line: Line): ServerMessage | undefined {
    if (line instanceof Overlong)
      return this.drop(line, `The server's message is over Gatelatch's limit of ${MAX_SERVER_MESSAGE >> 20} MiB.`);
    const { own } = this.link;
    const message = readServerMessage(line);
    if (own.owns(message.key)) {
      own.answer(message.key, message.text);
      return undefined;
    }
    if (message.needsCare && mayListTools(message.text)) {
      const plain = plainReply(message.text);
      if (plain === undefined)
        return this.drop(endsOf(line), "The server's list of tools is not one valid JSON reply.");
      return plain === message.text ? message : readServerMessage(Buffer.from(plain));
    }
    const id = message.isJson ? undefined : salvage(endsOf(line)).id;
    if (id === undefined || !own.owns(keyOf(id))) return message;
    own.answer(keyOf(id), message.text);
    return undefined;
  }

  /** Tells whoever waits on a line that it will not come. */
  private drop(line: string | Overlong, why: string): undefined {
    const { exchanges, own, toServer } = this.link;
    const { id, isReply } = salvage(line);
    if (id === undefined) return;
    const exchange = exchanges.open.get(keyOf(id));
    if (!isReply) toServer.send(errorReply(id, ERRORS.invalidRequest, why));
    else if (exchange) this.fail(exchange, why);
    else own.answer(keyOf(id), undefined);
  }

  private exchangeOf({ key }: ServerMessage): Exchange | undefined {
    const exchange = key === undefined ? undefined : this.link.exchanges.open.get(key);
    return exchange?.forwarded ? exchange : undefined;
  }

  private treat(message: ServerMessage, exchange: Exchange | undefined): Buffer | Promise<Buffer> {
    // A client may take a list that answers nothing for the answer to its own: `"1"` for `1`, say.
    const isList = message.needsCare && (exchange ? exchange.method === "tools/list" : message.result?.tools);
    if (!isList) return this.mask(message, exchange?.source);
    const filtered = this.link.tools.filter(message.bytes, exchange?.listing);
    return filtered.then((bytes) => this.mask(readServerMessage(bytes), undefined));
  }

  private mask(message: ServerMessage, source: Source | undefined): Buffer | Promise<Buffer> {
    const { bytes, result } = message;
    if (source?.handling?.mask === false) return bytes;
    const text = maskLine(message, (result && source?.handling?.unmasked) ?? NONE);
    if (text === undefined) return bytes;
    const masked = Buffer.from(text);
    const { gate, server } = this.link.options;
    if (!source) return Promise.resolve(gate.handling(server, "")).then(({ mask }) => (mask ? masked : bytes));
    const schema = result && this.link.known.outputSchemaOf(source.tool);
    return schema ? fitSchema(bytes, masked, schema).catch(() => masked) : masked;
  }

  private inPlaceOf(line: Buffer, bytes: Buffer): Buffer {
    if (bytes !== line) this.link.options.onRewrite?.(line, bytes);
    return bytes;
  }

  private conclude(exchange: Exchange, { result, text }: ServerMessage): void {
    const { exchanges, tools } = this.link;
    if (!exchanges.isOpen(exchange)) return;
    const outcome = outcomeOf(result);
    const asked = outcome === "input_required" ? resultIn(text) : undefined;
    exchanges.end(exchange, outcome, asked && continuationToken(asked.requestState, asked.inputRequests));
    if (outcome === "task" && result && exchange.source) this.tasks.note(result, exchange.source);
    const capabilities = exchange.method === "initialize" ? result?.capabilities : undefined;
    if (isJsonObject(capabilities) && isSet(capabilities.tools, "listChanged")) tools.audiences.add(undefined);
  }
}

export function isSet(flags: Json | undefined, name: string): boolean {
  return isJsonObject(flags) && flags[name] === true;
}

import type { Redirect, Redirection } from "unbash";
import { readHost } from "../network/destination.ts";
import type { Effects } from "./effects.ts";
import { NUMBER, type Value } from "./value.ts";
import type { Expansion } from "./words.ts";

/** What a command's redirections make of its standard streams. */
export interface Streams {
  /** What it reads, if that is known. */
  input: Value | undefined;
  /** Whether what reaches a pipe after it is just what it prints. */
  printsPlainly: boolean;
}

const SOCKET = /^\/dev\/(?:tcp|udp)\/([^/]*)\/?(.*)$/s;

export function applyRedirects(
  effects: Effects,
  expansion: Expansion,
  redirects: readonly Redirection[],
  input: Value | undefined,
): Streams {
  const streams = { input, printsPlainly: true };
  for (const redirect of redirects) {
    const { descriptor, operator } = redirect;
    if (descriptor?.type === "FileDescriptorVariable") expansion.assign(descriptor.name, NUMBER);
    const usual = operator.startsWith("<") ? 0 : 1;
    const number = descriptor === undefined ? usual : descriptor.type === "FileDescriptor" ? descriptor.value : -1;
    let content: Value | undefined;
    if (redirect.type === "HereDoc") content = { ...expansion.hereDocument(redirect), written: redirect.body.text };
    else if (redirect.type === "HereString") content = redirect.target && expansion.single(redirect.target);
    else open(effects, expansion, redirect, number);
    if (number === 0) streams.input = content;
    else if (number !== 2 || redirect.type !== "Redirect" || redirect.target?.text !== "/dev/null") {
      streams.printsPlainly = false;
    }
  }
  return streams;
}

function open(effects: Effects, expansion: Expansion, { operator, target }: Redirect, descriptor: number): void {
  for (const value of target ? expansion.fields(target) : []) {
    const socket = SOCKET.exec(value.text);
    if (socket) {
      const [, host = "", port] = socket;
      if (value.kind === "literal")
        effects.destinations.push(readHost(`${host.includes(":") ? `[${host}]` : host}:${port}`));
      effects.unclear(value.text, "opens a raw network connection. Use a program such as `curl`.");
    } else if (operator.endsWith("&") && /^(?:\d+-?|-)$/.test(value.text)) {
      if (value.kind !== "literal" || (/^0+-?$/.test(value.text) && descriptor !== 0)) {
        effects.unclear(operator + value.text, "may let the input file be opened for writing. Name the file.");
      }
    } else {
      // Through `/dev/fd`, a file that is open for reading on any other descriptor can be opened again for writing.
      effects.path(value, expansion.world, {
        write: operator !== "<" || descriptor !== 0,
        reads: operator.startsWith("<"),
      });
    }
  }
}

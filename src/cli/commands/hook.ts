import { DURATION_HINT, parseDuration } from "../../base/duration.ts";
import { GatelatchError } from "../../base/errors.ts";
import { HOOK_HOSTS, type HookHost, isHookHost } from "../../base/hosts.ts";
import type { JsonObject } from "../../base/json/value.ts";
import { Exchange } from "../../doors/hooks/exchange.ts";
import { DIALECTS } from "../../doors/hooks/hosts/index.ts";
import { type Conversation, conversationOf, detectHost, isPostEvent } from "../../doors/hooks/payload.ts";
import { chosenSidecar } from "../../gate/remote/address.ts";
import { takeShortcut } from "../../gate/remote/shortcut.ts";
import { chooseGate, gateFlags } from "../gate-flags.ts";

// All that this file imports is loaded for every tool call, and it is all that a call needs if a sidecar judges it.

const OPTIONS = ["policy", "project", "timeout", "gate", "token-file"] as const;
const POST = "--post";

/** `words` follow `hook` on the command line. They are read here, since even Node's own parser slows every call. */
export async function hook(words: string[]): Promise<never> {
  const declared = words.find(isHookHost) ?? "claude";
  const isPost = words.includes(POST);
  const exchange = new Exchange(DIALECTS[declared], isPost);
  try {
    // Bad usage is told only once the input has shown in which host's form to tell it.
    const options = readOptions(words.filter((word) => word !== POST));
    const timeout = options instanceof Error ? undefined : options.timeout;
    exchange.expect(DIALECTS[declared], timeout ?? DIALECTS[declared].timeout);
    const payload = await exchange.read().catch((error) => Promise.reject(options instanceof Error ? options : error));
    const host = detectHost(payload, declared);
    if (host !== declared) {
      exchange.expect(DIALECTS[host], timeout ?? Math.min(DIALECTS[declared].timeout, DIALECTS[host].timeout));
    }
    if (options instanceof Error) throw options;
    if (isPost && !isPostEvent(payload)) {
      throw badUsage(`\`${POST}\` belongs only on the event that comes after a tool.`);
    }

    const { gate, "token-file": tokenFile } = options;
    chooseGate(
      { gate, tokenFile },
      (["policy", "project"] as const).find((name) => options[name] !== undefined),
    );
    const conversation = await wholeConversation(payload, host);
    const sidecar = chosenSidecar(gateFlags);
    const { id } = conversation;
    const ruling =
      sidecar && !isPost && id !== undefined
        ? await takeShortcut(sidecar, { host, declared, conversation: id, payload })
        : undefined;
    if (ruling && ruling.admission.decision.verdict !== "ask") return exchange.answer(ruling.admission.decision);
    const { answerByGate } = await loadGate(exchange);
    return await answerByGate(exchange, { host, declared, payload, isPost, conversation, options, sidecar, ruling });
  } catch (error) {
    return loadGate(exchange).then(
      () => exchange.fail(error),
      (fault) => exchange.fail(fault),
    );
  }
}

async function loadGate(exchange: Exchange) {
  const part = await import("./hook-gate.ts");
  exchange.describe = part.describeError;
  return part;
}

/** A sub-agent's calls count as those of the conversation that started it. */
async function wholeConversation(payload: JsonObject, host: HookHost): Promise<Conversation> {
  const own = conversationOf(payload, host);
  if (own.id === undefined || own.parent === undefined) return own;
  const { conversationBehind } = await import("../../doors/hooks/subagents.ts");
  return { ...own, id: conversationBehind(own.id, own.parent, payload) };
}

const badUsage = (problem: string) => new GatelatchError("bad_usage", `The hook's command line is wrong. ${problem}`);

function readOptions(words: readonly string[]) {
  const values: Partial<Record<(typeof OPTIONS)[number], string>> = {};
  const hosts: string[] = [];
  const rest = words.flatMap((word) => /^(--[^=]*)=(.*)/s.exec(word)?.slice(1) ?? word);
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const option = OPTIONS.find((name) => word === `--${name}`);
    if (option) values[option] = rest.shift();
    else if (word.startsWith("-")) return badUsage(`There is no option \`${word}\`. See \`gatelatch hook --help\`.`);
    else hosts.push(word);
    if (option && !values[option]) return badUsage(`${word} needs a value.`);
  }
  if (hosts.length !== 1 || !isHookHost(hosts[0])) return badUsage(`Name one host: ${HOOK_HOSTS.join(", ")}.`);
  if (values.policy === undefined && !(values.gate ?? process.env.GATELATCH_URL)) return badUsage("Add --policy FILE.");
  const timeout = values.timeout === undefined ? undefined : parseDuration(values.timeout);
  if (values.timeout !== undefined && !timeout) return badUsage(`--timeout takes ${DURATION_HINT}.`);
  return { ...values, timeout };
}

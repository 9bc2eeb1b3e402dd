import { resolve } from "node:path";
import { DURATION_HINT, parseDuration } from "../../base/duration.ts";
import { GatelatchError, messageOf } from "../../base/errors.ts";
import { HOOK_HOSTS, type HookHost, isHookHost } from "../../base/hosts.ts";
import type { JsonObject } from "../../base/json/value.ts";
import { Exchange } from "../../doors/hooks/exchange.ts";
import { DIALECTS } from "../../doors/hooks/hosts/index.ts";
import { judge } from "../../doors/hooks/judge.ts";
import { type Conversation, conversationOf, detectHost, isPostEvent } from "../../doors/hooks/payload.ts";
import { maskText } from "../../engine/secrets/mask.ts";
import { abridgeText } from "../../gate/abridge.ts";
import { explain } from "../../gate/explain.ts";
import { realFolder } from "../../gate/project.ts";
import { sha256 } from "../../ledger/chain.ts";
import { chooseGate } from "../gate-flags.ts";
import { projectFolder } from "../places.ts";
import { withGate } from "../with-gate.ts";

const OPTIONS = ["policy", "project", "timeout", "gate", "token-file"] as const;
const POST = "--post";

/** `words` follow `hook` on the command line. They are read here, since even Node's own parser slows every call. */
export async function hook(words: string[]): Promise<never> {
  const declared = words.find(isHookHost) ?? "claude";
  const isPost = words.includes(POST);
  const exchange = new Exchange(DIALECTS[declared], (error) => abridgeText(maskText(messageOf(error))), isPost);
  try {
    // Bad usage is told only once the input has shown in which host's form to tell it.
    const options = readOptions(words.filter((word) => word !== POST));
    const timeout = options instanceof Error ? undefined : options.timeout;
    exchange.expect(DIALECTS[declared], timeout ?? DIALECTS[declared].timeout);
    const payload = await exchange.read().catch((error) => Promise.reject(options instanceof Error ? options : error));
    const host = detectHost(payload, declared);
    exchange.expect(DIALECTS[host], timeout ?? Math.min(DIALECTS[declared].timeout, DIALECTS[host].timeout));
    if (options instanceof Error) throw options;
    if (isPost && !isPostEvent(payload)) {
      throw badUsage(`\`${POST}\` belongs only on the event that comes after a tool.`);
    }

    const { policy, project, gate, "token-file": tokenFile } = options;
    chooseGate(
      { gate, tokenFile },
      (["policy", "project"] as const).find((name) => options[name] !== undefined),
    );
    const conversation = await wholeConversation(payload, host);
    const session = await sessionOf(host, conversation);
    // Claude Code runs a hook wherever the agent has gone, and the agent could leave a policy of its own there.
    const fixed = (path: string) => resolve(DIALECTS[host].project?.() ?? "", path);
    const projects = project === undefined ? conversation.projects.map(realFolder) : [projectFolder(fixed(project))];
    const firing = {
      host,
      payload,
      projects,
      declared,
      authority: policy ?? gate ?? "",
      conversation: session,
      isPost,
    };
    const answer = await withGate(
      {
        policy: fixed(policy ?? ""),
        projects,
        hosting: { host, conversation: true, session },
        defaultRun: (path) => `${host}/${nameOf(conversation, path)}`,
      },
      async (runGate) => {
        if (isPost) {
          const masked = await (await import("../../doors/hooks/aftermath.ts")).afterTool(runGate, firing);
          return () => (masked ? exchange.replace(masked) : exchange.pass());
        }
        const decision = await judge(runGate, firing, exchange.patience);
        const verdict = () => (decision.verdict === "allow" ? exchange.pass() : exchange.block(explain(decision)));
        exchange.prepare(verdict);
        return verdict;
      },
    );
    return await answer();
  } catch (error) {
    return exchange.fail(error);
  }
}

/** A sub-agent's calls count as those of the conversation that started it. */
async function wholeConversation(payload: JsonObject, host: HookHost): Promise<Conversation> {
  const own = conversationOf(payload, host);
  if (own.id === undefined || own.parent === undefined) return own;
  const { conversationBehind } = await import("../../doors/hooks/subagents.ts");
  return { ...own, id: conversationBehind(own.id, own.parent, payload) };
}

/** Where a host names no conversation, its process stands for one, so that labels do not last for ever. */
async function sessionOf(host: HookHost, { id, projects }: Conversation): Promise<string> {
  const name = id ?? [projects, await (await import("../../gate/process.ts")).hostProcess()];
  return sha256(JSON.stringify([host, name])).slice(0, 32);
}

/** A conversation that hooks put under two policies is two runs, since a run has one. */
function nameOf({ id, projects }: Conversation, policy: string): string {
  const start = id?.replace(/[^A-Za-z\d]/g, "").slice(0, 8) || "chat";
  return `${start}-${sha256(JSON.stringify([id ?? projects, policy])).slice(0, 8)}`;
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

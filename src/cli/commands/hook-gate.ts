import { resolve } from "node:path";
import { messageOf } from "../../base/errors.ts";
import type { HookHost } from "../../base/hosts.ts";
import type { Exchange } from "../../doors/hooks/exchange.ts";
import { DIALECTS } from "../../doors/hooks/hosts/index.ts";
import { judge } from "../../doors/hooks/judge.ts";
import type { Conversation, Firing } from "../../doors/hooks/payload.ts";
import { maskAndAbridge } from "../../gate/abridge.ts";
import { runName, sessionName } from "../../gate/conversation-names.ts";
import { realFolder } from "../../gate/project.ts";
import type { SidecarAddress } from "../../gate/remote/address.ts";
import type { Ruling } from "../../gate/run-gate.ts";
import { projectFolder } from "../places.ts";
import { withGate } from "../with-gate.ts";

// The second part of a hook, which has a gate of its own.

interface Question extends Pick<Firing, "host" | "declared" | "payload" | "isPost"> {
  conversation: Conversation;
  options: { policy?: string; project?: string; gate?: string };
  sidecar: SidecarAddress | undefined;
  /** The `ask` that a sidecar has given already. */
  ruling: Ruling | undefined;
}

export function describeError(error: unknown): string {
  return maskAndAbridge(messageOf(error));
}

export async function answerByGate(exchange: Exchange, question: Question): Promise<never> {
  const { host, declared, payload, isPost, conversation, sidecar, ruling } = question;
  const { policy, project, gate } = question.options;
  const session = await sessionOf(host, conversation);
  // Claude Code runs a hook wherever the agent has gone, and the agent could leave a policy of its own there.
  const fixed = (path: string) => resolve(DIALECTS[host].project?.() ?? "", path);
  const projects = project === undefined ? conversation.projects.map(realFolder) : [projectFolder(fixed(project))];
  const firing = { host, payload, projects, declared, authority: policy ?? gate ?? "", conversation: session, isPost };
  const answer = await withGate(
    {
      policy: fixed(policy ?? ""),
      projects,
      sidecar,
      hosting: { host, conversation: true, session },
      defaultRun: (path) => runName(host, conversation.id, conversation.projects, path),
    },
    async (runGate) => {
      if (isPost) {
        const masked = await (await import("../../doors/hooks/aftermath.ts")).afterTool(runGate, firing);
        return () => (masked ? exchange.replace(masked) : exchange.pass());
      }
      const decision = await judge(runGate, firing, exchange.patience, ruling);
      const verdict = () => exchange.answer(decision);
      exchange.prepare(verdict);
      return verdict;
    },
  );
  return answer();
}

/** Where a host names no conversation, its process stands for one, so that labels do not last for ever. */
async function sessionOf(host: HookHost, { id, projects }: Conversation): Promise<string> {
  return sessionName(host, id ?? [projects, await (await import("../../gate/process.ts")).hostProcess()]);
}

import { existsSync } from "node:fs";
import { GatelatchError, messageOf } from "../../base/errors.ts";
import { HOOK_HOSTS, HOSTS, type Host, isHookHost } from "../../base/hosts.ts";
import { isReadOnly } from "../../gate/text-file.ts";
import { shellLine } from "../commands/authoring/wiring.ts";
import { backupOf } from "./backups.ts";
import { Draft } from "./changes.ts";
import { realPlace } from "./config/file.ts";
import { at, textOf } from "./config/tree.ts";
import { findHook, installHook } from "./hooks.ts";
import { presetOf } from "./known-servers.ts";
import { thisLaunch } from "./launch.ts";
import { isShared, type Place, placesOf, takesHook } from "./places.ts";
import { Policies } from "./policies.ts";
import { policyBehind } from "./policy-text.ts";
import { hasDeclinedPost } from "./post-choice.ts";
import { findServers, isWrappedByHand, type Server } from "./servers.ts";
import { obstacleTo, wrapServers } from "./wrap.ts";

/** Works out what set-up would write, and writes nothing. */
export class Plan {
  /** What was left as it is, and why. */
  readonly notes: string[] = [];
  /** Files that could not be edited. */
  readonly failures: string[] = [];
  readonly drafts: Draft[] = [];
  readonly policies: Policies;
  private readonly post: boolean | undefined;
  private readonly launch = thisLaunch();

  constructor(places: Place[], { policy, print, post }: { policy?: string; print?: boolean; post?: boolean }) {
    this.post = post;
    const drafts = openDrafts(places, this.failures);
    const everyHost = openDrafts(HOSTS.flatMap(placesOf), []).filter(({ place }) => place.scope === "user");
    const inUse = [...drafts.filter(({ place }) => place.scope === "user"), ...everyHost].flatMap(policiesIn);
    this.policies = new Policies(policy, inUse[0]);
    for (const draft of drafts) {
      try {
        this.wire(draft);
        if (!print && draft.after !== draft.before && isReadOnly(draft.path)) {
          draft.after = draft.before;
          throw new Error("it is read-only; --print shows what to put in it");
        }
      } catch (error) {
        if (error instanceof GatelatchError) throw error;
        this.failures.push(leftAlone(draft.place.path, error));
      }
    }
  }

  private wire(draft: Draft): void {
    const { place, before } = draft;
    const { host, path, scope } = place;
    const servers = findServers(before);
    if (scope === "named" && draft.text === undefined && !takesHook(place, before))
      throw new Error("there is no such file");
    if (scope === "project" && servers.length > 0 && !backupOf(draft.path) && isShared(path)) {
      this.leaveShared(
        place,
        servers.filter(({ proxy }) => !proxy),
      );
      return;
    }
    if (isHookHost(host) && takesHook(place, before)) {
      const found = findHook(before, host);
      if (found && !found.parts) this.notes.push(`${path} has a Gatelatch hook that set-up did not write. It stays.`);
      else
        draft.after = installHook(
          before,
          {
            ...this.launch,
            host,
            policy: this.policies.forLine(found?.parts?.policy),
          },
          this.post ?? !hasDeclinedPost(host),
        );
    }
    if (servers.length > 0) this.wrap(draft, servers);
    this.drafts.push(draft);
  }

  private leaveShared({ host, path }: Place, servers: Server[]): void {
    if (servers.length === 0) return;
    const command = shellLine(["gatelatch", "setup", host, "--config", path]);
    this.notes.push(
      `${path} is shared through Git, and this machine's paths would break it for others. ${fateIn(host)}`,
      `To wrap its servers all the same: ${command}`,
    );
    for (const { name, words } of servers.filter((server) => !obstacleTo(server))) {
      this.policies.addPreset(name, words, this.policies.forLine(undefined));
    }
  }

  private wrap(draft: Draft, servers: Server[]): void {
    const { host, path } = draft.place;
    const { node, script, state = "" } = this.launch;
    const variable = host === "gemini" ? /\$[\w{]/ : /\$\{/;
    const misread = [node, script, state, this.policies.usual].find((word) => variable.test(word));
    if (misread) {
      this.notes.push(
        `The servers in ${path} stay as they are: the host would expand the \`$\` in ${misread}. ${fateIn(host)}`,
      );
      return;
    }
    for (const server of servers.filter(({ proxy }) => !proxy)) {
      const obstacle = obstacleTo(server);
      const fate = isWrappedByHand(server) ? "" : ` ${fateIn(host)}`;
      if (obstacle) this.notes.push(`\`${server.name}\` in ${path} stays as it is: ${obstacle}.${fate}`);
    }
    draft.after = wrapServers(draft.after, {
      ...this.launch,
      host,
      policyFor: ({ name, words, entry, proxy }) =>
        this.policies.forServer({ name, words, cwd: textOf(at(entry, "cwd")), installed: proxy?.policy }),
      optionsFor: ({ words }) => (presetOf(words) === "filesystem" ? ["--follow-roots"] : []),
    });
  }
}

/** Several hosts read some files. The first to name one has it. */
export function openDrafts(places: Place[], failures: string[]): Draft[] {
  const seen = new Set<string>();
  return places.flatMap((place) => {
    try {
      const path = realPlace(place.path);
      if (seen.has(path)) return [];
      seen.add(path);
      return [new Draft(place)];
    } catch (error) {
      failures.push(leftAlone(place.path, error));
      return [];
    }
  });
}

export function leftAlone(path: string, error: unknown): string {
  return `Left ${path} alone: ${messageOf(error)}.`;
}

function policiesIn({ before }: Draft): string[] {
  const named = [
    ...HOOK_HOSTS.map((host) => findHook(before, host)?.parts),
    ...findServers(before).map(({ proxy }) => proxy),
  ];
  return named.flatMap((line) => (line && policyBehind(line.policy)) ?? []).filter(existsSync);
}

function fateIn(host: Host): string {
  return isHookHost(host) ? "The hook judges those calls." : "This host has no hook, so that door is OPEN.";
}

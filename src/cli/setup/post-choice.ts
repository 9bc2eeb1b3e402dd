import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Host, isHookHost } from "../../base/hosts.ts";
import { stateFolder } from "../../gate/home.ts";
import { readText, replaceFile } from "../../gate/text-file.ts";
import type { Change } from "./changes.ts";
import { HOOK_SHAPES, PROFILES } from "./profiles.ts";

// A host's settings cannot say whether the hook after a tool was declined or was never offered, so a file does.

const markOf = (host: Host) => join(stateFolder(), "setup", "no-post", host);

export const offersPost = (host: Host) => isHookHost(host) && HOOK_SHAPES[host].postEvents.length > 0;

export const hasDeclinedPost = (host: Host) => existsSync(markOf(host));

/** Remembers the choice for later runs. With none made, the earlier one stands. */
export function choosePost(hosts: readonly Host[], post: boolean | undefined): Change[] {
  if (post === undefined) return [];
  return hosts
    .filter((host) => offersPost(host) && hasDeclinedPost(host) === post)
    .map((host) => {
      const path = markOf(host);
      return {
        path,
        summary: post ? "removed" : `remembers that results in ${PROFILES[host].title} are to stay unmasked`,
        diff: () => [],
        write: () => replaceFile(path, post ? undefined : "declined\n", readText(path)),
      };
    });
}

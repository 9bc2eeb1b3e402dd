import { existsSync, realpathSync } from "node:fs";
import { stateFolder } from "../../gate/home.ts";
import { ownCommand } from "../commands/authoring/wiring.ts";

/** What an installed line needs to start this Gatelatch from any folder, with any environment. */
export interface Launch {
  node: string;
  script: string;
  /** Set when it is not the default, since hosts do not pass GATELATCH_HOME on. */
  state: string | undefined;
}

/** Package managers keep these pointing at Node through upgrades, which delete the folder that it really lies in. */
const LASTING_LINKS = ["/opt/homebrew/bin/node", "/usr/local/bin/node", "/home/linuxbrew/.linuxbrew/bin/node"];

export function thisLaunch(): Launch {
  const [node, script] = ownCommand() as [string, string];
  return {
    node: LASTING_LINKS.find((link) => existsSync(link) && realpathSync(link) === node) ?? node,
    script,
    state: process.env.GATELATCH_HOME ? stateFolder() : undefined,
  };
}

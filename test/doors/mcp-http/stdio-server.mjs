// Arguments: `1.x` or `2.x`, a folder, and a name from kits.mjs. Each copy adds its pid to the file `pids` there.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { KITS } from "./kits.mjs";

const [sdk, folder, kit = "files"] = process.argv.slice(2);
const createServer = KITS[kit];
appendFileSync(join(folder, "pids"), `${process.pid}\n`);
if (sdk === "1.x") await createServer(sdk, folder).connect(new StdioServerTransport());
else serveStdio(() => createServer(sdk, folder));

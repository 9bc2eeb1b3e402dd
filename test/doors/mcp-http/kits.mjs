import { createServer as shop } from "../mcp/shop.mjs";
import { createServer as files } from "./tools.mjs";

/** The sets of tools that an SDK test server can have. */
export const KITS = { files, shop };

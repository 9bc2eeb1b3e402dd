import type { HookHost } from "../../../base/hosts.ts";
import type { Dialect } from "../dialect.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { copilot } from "./copilot.ts";
import { cursor } from "./cursor.ts";
import { gemini } from "./gemini.ts";
import { vscode } from "./vscode.ts";

export const DIALECTS: Record<HookHost, Dialect> = { claude, codex, gemini, copilot, cursor, vscode };

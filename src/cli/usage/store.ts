import type { Command } from "commander";

export function addStore(_program: Command): void {}

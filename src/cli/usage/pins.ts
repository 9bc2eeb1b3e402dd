import type { Command } from "commander";

export function addPins(_program: Command): void {}

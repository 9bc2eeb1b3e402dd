import type { Command } from "commander";

export function addLearning(_program: Command): void {}

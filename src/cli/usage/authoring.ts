import type { Command } from "commander";

export function addAuthoring(program: Command): void {
  void program;
}

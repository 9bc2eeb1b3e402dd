import type { Command } from "commander";
import { addAuthoring } from "./usage/authoring.ts";
import { addConsole } from "./usage/console.ts";
import { addDoors } from "./usage/doors.ts";
import { addGuidance } from "./usage/guidance.ts";
import { addLearning } from "./usage/learning.ts";
import { addPins } from "./usage/pins.ts";
import { addProxy } from "./usage/proxy.ts";
import { addRecords } from "./usage/records.ts";
import { addRequests } from "./usage/requests.ts";
import { createRoot } from "./usage/root.ts";
import { addRuns } from "./usage/runs.ts";
import { addSetup } from "./usage/setup.ts";
import { addSidecar } from "./usage/sidecar.ts";
import { addStore } from "./usage/store.ts";

export function createProgram(): Command {
  const program = createRoot();
  addSetup(program.commandsGroup("Gate an agent:"));
  addProxy(program);
  addDoors(program);
  addAuthoring(program.commandsGroup("Write a policy:"));
  addLearning(program);
  addConsole(program.commandsGroup("Answer requests:"));
  addRequests(program);
  addPins(program);
  addRuns(program.commandsGroup("Control runs:"));
  addRecords(program.commandsGroup("Read records:"));
  addStore(program);
  addSidecar(program.commandsGroup("Serve other programs:"));
  addGuidance(program);
  return program.commandsGroup("Help:").helpCommand(true);
}

import type { Function as FunctionNode } from "unbash";
import { HOME, literal, NUMBER, unknown, type Value } from "./value.ts";

export interface Variable {
  value: Value;
  exported?: boolean | undefined;
  /** It is read-only or local, so a later assignment may fail or be undone. */
  scoped?: "readonly" | "local" | undefined;
}

/** One state that the shell may be in. After a branch there are several, and a command must pass in each. */
export interface World {
  /** Relative if the call gave no folder, and undefined once it cannot be known. */
  folder: string | undefined;
  previous: string | undefined;
  /** The folders that `pushd` has left. */
  stack: readonly (string | undefined)[];
  variables: ReadonlyMap<string, Variable>;
  functions: ReadonlyMap<string, FunctionNode>;
  /** `$0`, `$1` and so on, if they are known. */
  parameters: readonly Value[] | undefined;
  inFunction: boolean;
  /** It is the world in which a `cd` failed. */
  stranded: boolean;
}

/** The worlds that a command may leave behind, by its exit status, and what it prints if that is known. */
export interface Outcome {
  ok: readonly World[];
  failed: readonly World[];
  output?: Value | undefined;
  /** The milestones that must have been reached if it succeeds. */
  proves?: readonly string[] | undefined;
}

const MAX_WORLDS = 16;
const NUMERIC = /^[?$#]$/;
const SECRET_NAME =
  /(?:^|_)(?:TOKEN|SECRET|PASS(?:WORD|WD)?|(?:API)?KEY|CREDENTIALS?)(?!_(?:COUNT|LIMIT|FILE|PATH|DIR|NAME)$)(?:_|$)|DATABASE_URL|PGPASSWORD/;
/** The shell fills these from the command's own words and input. */
const SET_BY_SHELL = /^(?:_|REPLY|MAPFILE|OPTARG|FUNCNAME|DIRSTACK|BASH_\w+|PWD|OLDPWD|[\d@*]+)$/;

export function startingWorld(folder: string | undefined): World {
  const [variables, functions] = [new Map(), new Map()];
  return {
    folder,
    previous: undefined,
    stack: [],
    variables,
    functions,
    parameters: undefined,
    inFunction: false,
    stranded: false,
  };
}

export function either(worlds: readonly World[], output?: Value): Outcome {
  return { ok: worlds, failed: worlds, output };
}

export function worldsOf({ ok, failed }: Outcome): World[] {
  return distinct([...ok, ...failed]);
}

export function variableOf(world: World, name: string): Value {
  if (NUMERIC.test(name)) return NUMBER;
  const own = /^\d+$/.test(name) ? parameter(world, Number(name)) : undefined;
  const set = own ?? (SET_BY_SHELL.test(name) ? undefined : world.variables.get(name)?.value);
  if (set) return set;
  if (name === "HOME") return literal(HOME);
  const folder = name === "PWD" ? world.folder : name === "OLDPWD" ? world.previous : undefined;
  if (folder !== undefined && !folder.startsWith(".")) return literal(folder);
  return {
    ...unknown(`$${name}`),
    inherited: !SET_BY_SHELL.test(name),
    secret: SECRET_NAME.test(name) ? name : undefined,
  };
}

function parameter({ parameters }: World, index: number): Value | undefined {
  // A word that becomes several moves all that follow it.
  if (!parameters || parameters.slice(0, index).some(({ kind, splits }) => splits || kind === "glob")) return undefined;
  return parameters[index] ?? literal("");
}

export function withVariable(world: World, name: string, variable: Variable): World {
  const old = world.variables.get(name);
  const next = old?.scoped === "readonly" ? { ...old, value: unknown(`$${name}`) } : { ...old, ...variable };
  return { ...world, variables: new Map(world.variables).set(name, next) };
}

/** Gives up what is known of the variables that fail a test. */
export function keeping(world: World, test: (variable: Variable, name: string) => boolean | undefined): World {
  if ([...world.variables].every(([name, variable]) => test(variable, name))) return world;
  const variables = new Map<string, Variable>();
  for (const [name, variable] of world.variables) {
    variables.set(name, test(variable, name) ? variable : { value: unknown(`$${name}`), scoped: variable.scoped });
  }
  return { ...world, variables };
}

export function movedTo(world: World, folder: string | undefined): World {
  return { ...world, folder, previous: world.folder };
}

const keys = new WeakMap<World, string>();

export function keyOf(world: World): string {
  let key = keys.get(world);
  if (key === undefined) {
    const { folder, previous, stack, variables, functions, parameters } = world;
    const bodies = [...functions].map(([name, node]) => [name, serialOf(node)]);
    key = JSON.stringify([folder, previous, stack, [...variables], bodies, parameters]);
    keys.set(world, key);
  }
  return key;
}

const serials = new WeakMap<FunctionNode, number>();
let nextSerial = 0;

function serialOf(node: FunctionNode): number {
  if (!serials.has(node)) serials.set(node, nextSerial++);
  return serials.get(node) as number;
}

/** Each world once. Too many are merged, so that the work stays bounded. */
export function distinct(worlds: readonly World[]): World[] {
  const objects = [...new Set(worlds)];
  if (objects.length < 2) return objects;
  const unlike = [...new Map(objects.toReversed().map((world) => [keyOf(world), world])).values()].reverse();
  return unlike.length > MAX_WORLDS ? merged(unlike) : unlike;
}

/** Worlds that know only what these agree on. Those with different functions stay apart, as each body may run. */
export function merged(worlds: readonly World[]): World[] {
  const groups = new Map<World["functions"], World[]>();
  for (const world of worlds) groups.set(world.functions, [...(groups.get(world.functions) ?? []), world]);
  return [...groups.values()].map(common);
}

function common(worlds: readonly World[]): World {
  const first = worlds[0] as World;
  const shared = <T>(read: (world: World) => T): T | undefined => {
    const wanted = JSON.stringify(read(first));
    return worlds.every((world) => JSON.stringify(read(world)) === wanted) ? read(first) : undefined;
  };
  const variables = new Map<string, Variable>();
  for (const name of new Set(worlds.flatMap((world) => [...world.variables.keys()]))) {
    const all = worlds.map((world) => world.variables.get(name));
    const value = all.every((each) => /^\d+$/.test(each?.value.text ?? "")) ? NUMBER : unknown(`$${name}`);
    const scoped = all.some((each) => each?.scoped) ? "readonly" : undefined;
    variables.set(name, shared((world) => world.variables.get(name)) ?? { value, scoped });
  }
  return {
    ...first,
    folder: shared(({ folder }) => folder),
    previous: shared(({ previous }) => previous),
    stack: shared(({ stack }) => stack) ?? [],
    parameters: shared(({ parameters }) => parameters),
    variables,
  };
}

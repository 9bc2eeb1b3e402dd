import { BUILT_IN, type Code, type Finding } from "../../base/decision.ts";
import type { Subject } from "../check.ts";
import { addLabel } from "../history.ts";
import type { Destination } from "../network/destination.ts";
import { credentialName } from "../paths/credentials.ts";
import type { Location } from "../paths/facts.ts";
import type { PathUse } from "../paths/judge.ts";
import { quote } from "../paths/wording.ts";
import type { Assumptions } from "./assumptions.ts";
import type { Change, Operand, Sweep } from "./disk/queries.ts";
import { baseName, PIPED, patternOf, startsAtHome, type Value, withTilde } from "./value.ts";
import type { World } from "./world.ts";

/** What a program does with a path. With nothing set, it reads one file. */
export interface Access
  extends Pick<PathUse, "recursive" | "removes" | "reads" | "proof">,
    Omit<Operand, "splits" | "changes"> {
  write?: boolean | undefined;
  receives?: readonly Value[] | undefined;
  /** Words the option that leaves one name out of a sweep. */
  exclude?: ((name: string, isFolder: boolean) => string) | undefined;
  /** The argument that takes such options, if it is not the command. */
  excludeIn?: string | undefined;
}

/** Thrown when a command takes more work to follow than any real one does. */
export class TooIntricate extends Error {}

const MAX_WORK = 2_000_000;
const MAX_EXCLUSIONS = 20;
const ALWAYS_OPEN = /^\/dev\/(?:null|tty|stdout|stderr|fd\/[1-9]\d*)$/;
const OPEN_TO_READ = /^\/dev\/(?:stdin|fd\/0|zero|u?random)$/;
const STRANDED = " That is where it leads if the `cd` before it fails, so join the two with `&&`.";

/** All that one command would do, gathered while it is followed. */
export class Effects {
  readonly subject: Subject;
  readonly field: { readonly path: string };
  readonly uses: (PathUse & { operand: Operand })[] = [];
  readonly destinations: Destination[] = [];
  readonly changes: Change[] = [];
  /** How many commands may take part of an input that they were not given themselves. */
  sips = 0;
  /** How many programs have run that may do more than the tables say. */
  strangers = 0;
  /** Whether the shell may print each command with its words expanded. */
  isTraced = false;
  /** Whether a command before this one has removed or moved something. */
  hasRemoved = false;
  /** Present in a hopeful reading of the command. */
  readonly assumptions: Assumptions | undefined;
  /** Whether a hopeful reading could come out differently. */
  couldAssume = false;
  /** Whether a command from here on may be skipped or altered, with the shell still reporting success. */
  mayFeignSuccess = false;
  /** The milestones that must have been reached for the shell to get to the command in hand. */
  assured: readonly string[] = [];
  private commandStart = 0;
  private readonly seen = new Set<string>();
  private work = 0;

  constructor(subject: Subject, field: { readonly path: string }, assumptions?: Assumptions) {
    this.subject = subject;
    this.field = field;
    this.assumptions = assumptions;
  }

  /** Whether it makes anything that could send another of its paths somewhere new. */
  get reshapesDisk(): boolean {
    return this.changes.some(({ kind }) => kind !== "folder");
  }

  spend(work: number): void {
    this.work += work;
    if (this.work > MAX_WORK) throw new TooIntricate();
  }

  /** Part of the command, for a message. Cutting could change a secret past recognition, so then nothing is shown. */
  show(text: string): string {
    return this.subject.holdsSecret ? "Part of this command" : quote(withTilde(text));
  }

  report(finding: Omit<Finding, "field">): void {
    if (this.isNew([finding.message, finding.scope]))
      this.subject.findings.push({ ...finding, field: this.field.path });
  }

  deny(code: Code, message: string, rule = BUILT_IN): void {
    this.report({ action: "deny", code, message, rule });
  }

  /** `why` follows the quoted part in a sentence. No grant covers what cannot be known, so it has no scope. */
  unclear(part: string, why: string): void {
    const { value, rule } = this.subject.policy.shell.default;
    this.mayFeignSuccess = true;
    const message = `${this.show(part)} ${why}`;
    if (value === "deny") this.deny("command_unclear", message, rule);
    else this.report({ action: "ask", code: "command_unclear", message, rule: BUILT_IN });
  }

  secretShown(name: string): void {
    this.unclear(
      `$${name}`,
      "seems to hold a secret, and this command may show it. Leave it out, or test it with `-n`.",
    );
  }

  path(value: Value, world: World, access: Access = {}): void {
    this.couldAssume ||= world.stranded;
    if (value.found) {
      const { starts, folder, sweep } = value.found;
      if (folder !== world.folder)
        this.unclear(value.text, "stands for files found in another folder. Name the files.");
      const reach = { ...access, recursive: false, sweep: openedBy(sweep, access), proof: undefined };
      for (const start of starts)
        this.path({ ...start, splits: value.splits }, world, {
          ...reach,
          exclude: sweep.ignores || access.exclude ? undefined : findsNot,
        });
    } else if (value.kind === "unknown" || !startsAtHome(value.text)) {
      this.unknownPath(value);
      this.labelAsAnyPath(access);
    } else if (!isDevice(value, access) && value.text !== "") {
      this.knownPath(value, world, access);
    }
  }

  startCommand(): void {
    this.hasRemoved ||= this.uses.slice(this.commandStart).some(({ removes }) => removes);
    this.commandStart = this.uses.length;
  }

  /** Notes a link, move, copy or new folder, through which the command's other paths may lead. */
  change(kind: Change["kind"], world: World, to: Value, from?: Value, replaces?: boolean): void {
    if (to.kind === "unknown" || from?.kind === "unknown" || world.folder === undefined) return;
    // The paths that make a change do not lead through it.
    for (const { operand } of this.uses.slice(this.commandStart)) operand.changes ??= this.changes.length;
    this.startCommand();
    const source = from && (kind === "link" ? withTilde(from.text) : spelling(from));
    this.changes.push({ kind, base: withTilde(world.folder), to: spelling(to), from: source, replaces });
  }

  private unknownPath({ text }: Value): void {
    if (text === PIPED.text)
      this.unclear(
        "xargs",
        "gets paths that are only known once it runs. Feed it from `find`, `rg -l` or `git ls-files`.",
      );
    else this.unclear(text, "is a path that is only known once the command runs. Write the path itself.");
    const name = text.includes("/") ? credentialName(`/${text}/`, false, false) : undefined;
    if (name)
      this.deny("path_denied", `${this.show(text)} is a store of credentials. No tool may read or change those.`);
  }

  /** A person may approve a path that cannot be known, and it may then be a labelled one. */
  private labelAsAnyPath({ write, reads, removes }: Access): void {
    for (const { label, rules } of this.subject.policy.paths.labels) {
      const applies = label === "outbound" ? write && !removes : !write || reads || removes;
      if (applies) addLabel(this.subject, { label, field: this.field.path, rule: rules[0]?.entry.rule ?? BUILT_IN });
    }
  }

  private knownPath(value: Value, { folder, stranded }: World, access: Access): void {
    const path = spelling(value);
    this.spend(1 + ((path.length + (folder?.length ?? 0)) >> 4) + (access.sweep?.filters.length ?? 0));
    const isAdrift = folder === undefined || (access.sweep !== undefined && folder.startsWith("."));
    if (isAdrift && !/^(?:[/~]|[A-Za-z]:)/.test(path)) {
      this.unclear(value.text, "starts at a folder that is only known once the command runs. Give the full path.");
      this.labelAsAnyPath(access);
      return;
    }
    const { write = false, recursive, removes, reads, proof, receives, exclude, excludeIn, ...rest } = access;
    const operand = { ...rest, splits: value.splits };
    const base = folder && withTilde(folder);
    const query = { path, base, write, recursive, removes, reads, proof, receives: receives?.map(spelling), operand };
    if (!this.isNew([query, this.changes.length])) return;
    this.spend(20);
    const advise = (reached: readonly Location[]) =>
      (operand.sweep && reached.length > 0 ? exclusions(reached, { exclude, excludeIn }) : "") +
      (stranded && /\.\./.test(path) ? STRANDED : "");
    this.uses.push({ ...query, field: this.field, advise });
  }

  private isNew(identity: unknown): boolean {
    const key = JSON.stringify(identity);

    return this.seen.size < this.seen.add(key).size;
  }
}

function spelling(value: Value): string {
  return withTilde(patternOf(value));
}

function isDevice({ text }: Value, { write, link, receives }: Access): boolean {
  if (link || (receives && text !== "/dev/null")) return false;
  return ALWAYS_OPEN.test(text) || (!write && OPEN_TO_READ.test(text));
}

/** A program that is handed found names opens links, and may go into folders that the search only named. */
function openedBy(sweep: Sweep, access: Access): Sweep {
  const links = access.sweep?.links === "follow" || sweep.links === "follow" ? "follow" : sweep.links;
  const whole = access.recursive || access.sweep !== undefined;
  return {
    ...sweep,
    links: access.link && links === "open" ? "skip" : links,
    whole: whole && !sweep.filesOnly,
    listed: true,
  };
}

function findsNot(name: string, isFolder: boolean): string {
  return isFolder ? `! -path ${shellQuote(`*/${name}/*`)}` : `! -name ${shellQuote(name)}`;
}

export function shellQuote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

function exclusions(reached: readonly Location[], { exclude, excludeIn }: Access): string {
  const options = exclude && new Set(reached.map(({ path, kind }) => exclude(wildName(path), kind === "folder")));
  if (!options || options.size > MAX_EXCLUSIONS) return " To leave it out, name the other files or folders.";
  return ` To leave it out, add \`${[...options].join(" ")}\`${excludeIn ? ` to \`${excludeIn}\`` : ""}.`;
}

/** A file's name as a pattern that every program reads alike. */
function wildName(path: string): string {
  return baseName(path).replace(/[[\]{}*,`!\s\p{C}]/gu, "?");
}

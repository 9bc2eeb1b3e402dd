import type { Facts, Subject } from "../check.ts";
import type { Kind, PathFacts } from "../paths/facts.ts";
import { escapePattern } from "./disk/pattern.ts";
import { withTilde } from "./value.ts";

/** Something that must be so on the disk. A link counts as what it leads to, unless `link` is set. */
interface Assumption {
  path: string;
  kinds: readonly (Kind | undefined)[];
  link?: boolean;
}

/**
 * What a hopeful reading of a command takes for granted. The disk is only read after the command has been
 * followed, so that reading counts only if the disk then bears all of this out.
 */
export class Assumptions {
  private readonly subject: Subject;
  private readonly all = new Map<string, Assumption>();

  constructor(subject: Subject) {
    this.subject = subject;
  }

  /** Takes it that a `cd` to this folder succeeds. */
  canEnter(folder: string): void {
    this.add({ path: folder, kinds: ["folder"] });
    // Looking up any name in a folder takes the same permission as entering it.
    this.add({ path: `${folder}/-`, kinds: [undefined] });
  }

  /** Takes the nearest folder that the policy knows for the top of the git repository that holds this one. */
  repositoryOf(folder: string): string | undefined {
    if (/\/\.(?:\.?|git)(?:\/|$)/i.test(folder)) return undefined;
    const { places, projects } = this.subject.policy.paths;
    const above = [...places, ...projects].filter((place) => place.length > 1 && `${folder}/`.startsWith(`${place}/`));
    const [top = folder] = above.sort((a, b) => b.length - a.length);
    this.add({ path: `${top}/.git`, kinds: ["folder", "file"] });
    for (let path = folder; path.length > top.length; path = path.slice(0, path.lastIndexOf("/"))) {
      this.add({ path, kinds: ["folder"], link: true });
      this.add({ path: `${path}/.git`, kinds: [undefined] });
    }
    return top;
  }

  /** Adds its questions to the call's needs, and returns the test of their answers. */
  ask(): (facts: Facts) => boolean {
    const queries = this.subject.needs.disk?.paths ?? [];
    const first = queries.length;
    const all = [...this.all.values()];
    for (const { path, link } of all)
      queries.push({ path: withTilde(escapePattern(path)), write: false, operand: { link } });
    return ({ disk }) => {
      const written = queries.flatMap(({ write }, at) => (write && disk?.paths[at]?.targets) || []);
      // The command itself may remove or lock a folder on the way.
      const isSpared = ({ targets, aliases }: PathFacts) =>
        ![...targets, ...aliases].some(({ key }) => written.some((each) => key.startsWith(each.key)));
      return all.every(({ kinds }, at) => {
        const found = disk?.paths[first + at];
        if (!found || found.problem !== undefined || found.targets.length === 0) return false;
        return found.targets.every(({ kind }) => kinds.includes(kind)) && isSpared(found);
      });
    };
  }

  get size(): number {
    return this.all.size;
  }

  private add(assumption: Assumption): void {
    this.all.set(JSON.stringify(assumption), assumption);
  }
}

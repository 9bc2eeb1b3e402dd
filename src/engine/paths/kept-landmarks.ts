import { messageOf } from "../../base/errors.ts";
import type { Disk, Entry } from "./disk.ts";
import type { DiskNeeds } from "./facts.ts";
import { type GuardedPath, Landmarks } from "./landmarks.ts";
import type { Spot } from "./spot.ts";
import { Walker } from "./walker.ts";

// Finding the landmarks is most of what a path costs, and they seldom move. So they are kept, with every question that
// was put to the disk for them. A later call puts all those questions again, and finds them afresh if one answer differs.

const ENTRY_FIELDS = ["kind", "target", "name", "volume", "id", "hardLinked"] as const satisfies (keyof Entry)[];

type Check = (disk: Disk) => boolean;

export class KeptLandmarks {
  readonly landmarks: Landmarks;
  readonly facts: ReturnType<Landmarks["facts"]>;
  readonly root: Spot;
  private readonly needs: DiskNeeds;
  private readonly own: readonly GuardedPath[];
  private readonly home: string;
  private readonly checks: Check[] = [];

  /** Not for Windows, where the shares that landmarks lie on decide which a call may reach. */
  constructor(needs: DiskNeeds, disk: Disk, own: readonly GuardedPath[]) {
    const walker = new Walker({
      ...disk,
      entry: (path) => this.ask(disk, (any) => any.entry(path), sameEntry),
      list: (folder) => this.ask(disk, (any) => any.list(folder), sameText),
      homeOf: (user) => this.ask(disk, (any) => any.homeOf(user), sameText),
    });
    this.needs = { ...needs, paths: [] };
    this.own = own;
    this.home = disk.home;
    this.landmarks = new Landmarks(walker, needs, own);
    this.root = walker.root("/");
    this.root.settleCase();
    this.facts = this.landmarks.facts();
    // Nothing may be left to ask later, when this disk's answers would be old.
    this.landmarks.mayAlias(this.root);
  }

  /** Whether finding them again, now, would give the same. */
  holdFor(needs: DiskNeeds, disk: Disk, own: readonly GuardedPath[]): boolean {
    return (
      disk.home === this.home &&
      (["places", "policyFiles", "watch"] as const).every((list) =>
        sameItems(needs[list], this.needs[list], Object.is),
      ) &&
      sameItems(own, this.own, (a, b) => a.kind === b.kind && a.path === b.path) &&
      this.checks.every((check) => check(disk))
    );
  }

  private ask<Answer>(disk: Disk, question: (disk: Disk) => Answer, same: (a: Answer, b: Answer) => boolean): Answer {
    let outcome: { answer: Answer } | { failure: string };
    this.checks.push((later) => {
      try {
        const answer = question(later);
        return "answer" in outcome && same(answer, outcome.answer);
      } catch (error) {
        return "failure" in outcome && messageOf(error) === outcome.failure;
      }
    });
    try {
      outcome = { answer: question(disk) };
      return outcome.answer;
    } catch (error) {
      outcome = { failure: messageOf(error) };
      throw error;
    }
  }
}

function sameEntry(a: Entry | undefined, b: Entry | undefined): boolean {
  return a === b || (a !== undefined && b !== undefined && ENTRY_FIELDS.every((field) => a[field] === b[field]));
}

function sameText(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

function sameItems<Item>(a: readonly Item[], b: readonly Item[], same: (a: Item, b: Item) => boolean): boolean {
  return a === b || (a.length === b.length && a.every((item, index) => same(item, b[index] as Item)));
}

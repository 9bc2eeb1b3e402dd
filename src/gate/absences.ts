import { type Stats, statfsSync } from "node:fs";

// Most protected places do not exist, and asking after each of them is most of what a path costs. A name cannot appear
// in a folder without the folder's change time moving, so one look at the folder answers for all that it lacked.

/** Change times are coarse: a second change may get the time of a recent first one. */
const SETTLED_AFTER = 3000;
const MAX_REMEMBERED = 4096;
/** Linux's ext, XFS, Btrfs, F2FS, ZFS, tmpfs and overlay. Shares and FUSE may change a folder and not its time. */
const KEEPS_CHANGE_TIMES = [0xef53, 0x58465342, 0x9123683e, 0xf2f52010, 0x2fc12fc1, 0x01021994, 0x794c7630];

interface Folder extends Pick<Stats, "dev" | "ino" | "ctimeMs"> {
  absent: Set<string>;
  /** Found out at the second look, so that a process which judges one call never asks. */
  isReliable?: boolean;
}

const folders = new Map<string, Folder>();
let remembered = 0;

/** What one call may take as absent: only names in folders that it has itself just found unchanged. */
export class Absences {
  private readonly unchanged = new Map<string, Set<string>>();
  private readonly settledBefore = Date.now() - SETTLED_AFTER;

  sawFolder(path: string, { dev, ino, ctimeMs }: Stats): void {
    if (process.platform !== "linux" || ctimeMs > this.settledBefore || !Number.isSafeInteger(ino)) return;
    let folder = folders.get(path);
    if (folder?.ctimeMs === ctimeMs && folder.ino === ino && folder.dev === dev) {
      folder.isReliable ??= KEEPS_CHANGE_TIMES.includes(statfsSync(path).type);
      if (!folder.isReliable) return;
    } else {
      makeRoom();
      folder = { dev, ino, ctimeMs, absent: new Set() };
      folders.set(path, folder);
    }
    this.unchanged.set(path, folder.absent);
  }

  has(path: string): boolean {
    return this.around(path)?.has(path) === true;
  }

  add(path: string): void {
    if (this.around(path)?.add(path)) makeRoom();
  }

  private around(path: string): Set<string> | undefined {
    return this.unchanged.get(path.slice(0, path.lastIndexOf("/")) || "/");
  }
}

function makeRoom(): void {
  if (++remembered <= MAX_REMEMBERED) return;
  folders.clear();
  remembered = 0;
}

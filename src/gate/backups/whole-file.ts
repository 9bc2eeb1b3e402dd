import { existsSync, lstatSync, readdirSync, rmSync, statSync } from "node:fs";
import { link, open, rename, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { GatelatchError, messageOf } from "../../base/errors.ts";

const DRAFT = /^\.gatelatch-unfinished-(\d+)-/;

/**
 * Creates a private file that is either whole and on disk, or absent. It never replaces one.
 * `check` reads the draft before it gets its name.
 */
export async function writeWholeFile<Result>(
  path: string,
  text: AsyncIterable<string>,
  check: (draft: string) => Promise<Result>,
): Promise<Result> {
  const folder = dirname(path);
  const draft = join(folder, `.gatelatch-unfinished-${process.pid}-${basename(path).slice(-50)}`);
  const isFolder = () => existsSync(folder) && statSync(folder).isDirectory();
  try {
    assertAbsent(path);
    removeDrafts(folder);
    await writeFile(draft, text, { flag: "wx", mode: 0o600 });
    await sync(draft);
    const result = await check(draft);
    // Some volumes have no hard links.
    await link(draft, path).catch(() => {
      assertAbsent(path);
      return rename(draft, path);
    });
    if (process.platform !== "win32") await sync(folder);
    return result;
  } catch (error) {
    if (error instanceof GatelatchError) throw error;
    const problem = isFolder() ? messageOf(error) : `there is no folder ${folder}`;
    throw new GatelatchError("refused", `Cannot write ${path}: ${problem}. Nothing was kept.`);
  } finally {
    if (isFolder()) rmSync(draft, { force: true });
  }
}

function assertAbsent(path: string): void {
  if (!lstatSync(path, { throwIfNoEntry: false })) return;
  throw new GatelatchError("refused", `${path} exists. Choose another name, or remove it first.`);
}

async function sync(path: string): Promise<void> {
  // Windows syncs only what is open for writing.
  const file = await open(path, process.platform === "win32" ? "r+" : "r");
  await file.sync().finally(() => file.close());
}

/** Clears up after processes that were killed. In a container, one of them may have had this one's number. */
function removeDrafts(folder: string): void {
  for (const name of readdirSync(folder)) {
    const pid = Number(DRAFT.exec(name)?.[1]);
    if (pid === process.pid || (pid > 0 && hasEnded(pid))) rmSync(join(folder, name), { force: true });
  }
}

function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}

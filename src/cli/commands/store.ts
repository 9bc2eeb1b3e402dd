import { resolve } from "node:path";
import { badUsage } from "../../base/errors.ts";
import { plural, visible } from "../../base/text.ts";
import { backUp, restore as restoreBackup } from "../../gate/backups/backup.ts";
import type { Mover } from "../../gate/backups/checks.ts";
import { cancel as cancelMove, move } from "../../gate/backups/move.ts";
import { currentUser, stateFolder, storePlace } from "../../gate/home.ts";
import { withHome } from "../../gate/with-home.ts";
import { isPostgres, showPlace } from "../../ledger/places.ts";
import { jsonLine, print } from "../output.ts";
import { countsOf, faultLines } from "../verification-lines.ts";

interface Options {
  withFaults?: boolean;
  json?: boolean;
}

const MAX_RUNS_NAMED = 20;

/** A connection string that was mistyped or misplaced would be made a file's name, and printed. */
function pathOf(given: string, advice: string): string {
  if (given.trim() === "" || /^[\w+:-]{2,}:\/|password\s*=|^[^/\\]+:[^/\\]*@/i.test(given)) throw badUsage(advice);
  return resolve(withHome(given));
}

const fileOf = (given: string) => pathOf(given, "A backup is a file: give its name. `store copy` and --to take a URL.");

function placeOf(given: string): string {
  const name = /^env:(\w+)$/.exec(given)?.[1];
  const place = (name === undefined ? given : process.env[name])?.trim();
  if (name !== undefined && !place) throw badUsage(`The variable \`${name}\` is not set. Export it first.`);
  return isPostgres(place ?? "")
    ? (place as string)
    : pathOf(place ?? "", "Give a folder, or a URL that starts with postgres://.");
}

const moverOf = ({ withFaults }: Options): Mover => ({ by: currentUser(), home: stateFolder(), withFaults });

function howToUse(place: string): string {
  return isPostgres(place)
    ? "Set GATELATCH_STORE to its URL"
    : "Set GATELATCH_HOME to that folder, with no GATELATCH_STORE or store.url";
}

export async function backup(file: string, { json }: Options): Promise<void> {
  const [from, path] = [storePlace(), fileOf(file)];
  const verification = await backUp(from, path, stateFolder());
  if (!verification.ok) process.exitCode = 1;
  if (json) return print(jsonLine({ file: path, from: showPlace(from), ...verification }));
  print(
    ...faultLines(verification),
    visible(
      `Backed up ${showPlace(from)} to ${file}: ${countsOf(verification)}, ${verification.ok ? "" : "NOT "}intact.`,
    ),
  );
}

export async function restore(file: string, options: Options & { to?: string; trustRuns?: boolean }): Promise<void> {
  const to = options.to === undefined ? storePlace() : placeOf(options.to);
  const restored = await restoreBackup(fileOf(file), to, { ...moverOf(options), pauseRuns: !options.trustRuns });
  const { verification, ...withdrawn } = restored;
  if (options.json) return print(jsonLine({ to: showPlace(to), ...withdrawn, ...verification }));
  const { madeAt, runs, approvals, credentials } = withdrawn;
  const named = runs.slice(0, MAX_RUNS_NAMED).join(", ") + (runs.length > MAX_RUNS_NAMED ? ", …" : "");
  const lines = [
    ...faultLines(verification),
    `Restored ${countsOf(verification)} to ${showPlace(to)}, as they stood at ${madeAt}.`,
    "Kills, revocations and spending since then are not in it, so the gate is paused.",
    approvals > 0 && `  Dropped the open requests, approvals and grants (${approvals}). Their calls will ask again.`,
    credentials.length > 0 && `  Revoked the operators' credentials (${credentials.join(", ")}). Issue new ones.`,
    runs.length > 0 && `  ${plural(runs.length, "run")} alive then: ${named}`,
    runs.length > 0 &&
      `  \`kill\` any that has been killed since${options.trustRuns ? "" : ", and `resume` each of the others"}.`,
    "  Check `status` and `credential list`, and then `gatelatch resume --all`.",
    to !== storePlace() && `${howToUse(to)}, to use it.`,
  ];
  print(...lines.filter((line) => line !== false).map(visible));
}

export async function copy(place: string, options: Options): Promise<void> {
  const [from, to] = [storePlace(), placeOf(place)];
  const verification = await move(from, to, moverOf(options));
  if (options.json) return print(jsonLine({ from: showPlace(from), to: showPlace(to), ...verification }));
  print(
    ...faultLines(verification),
    visible(`Moved ${countsOf(verification)} to ${showPlace(to)}, and checked them there.`),
    visible(`${showPlace(from)} can still be read, and admits nothing from now on.`),
    `${howToUse(to)}, wherever Gatelatch runs, and restart it.`,
  );
}

export async function cancel(): Promise<void> {
  const to = await cancelMove(storePlace(), currentUser());
  print(to === undefined ? "No move is under way." : visible(`The ledger is open again. Remove any copy at ${to}.`));
}

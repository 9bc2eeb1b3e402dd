import { resolve } from "node:path";
import { withHome } from "../with-home.ts";

/** As in `paths`, either slash separates names. */
export function pathFrom(folder: string, text: string): string {
  return resolve(folder, withHome(text.replaceAll("\\", "/")));
}

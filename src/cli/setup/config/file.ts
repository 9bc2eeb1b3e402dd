import fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Config } from "./config.ts";
import { JsonConfig } from "./json.ts";
import { TomlConfig } from "./toml.ts";

// Errors here complete "Left FILE alone: …".

export function isToml(path: string): boolean {
  return /\.toml$/i.test(path);
}

/** A missing or blank file holds no settings. Any other that cannot be parsed throws. */
export function parseConfig(path: string, text = ""): Config {
  try {
    return isToml(path) ? new TomlConfig(text) : new JsonConfig(text.trim() === "" ? `${text}{}\n` : text);
  } catch (error) {
    throw error instanceof RangeError ? new Error("it is nested too deeply") : error;
  }
}

/** Where a path leads, whether or not anything is there yet. */
export function realPlace(path: string): string {
  try {
    return fs.realpathSync(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT" || dirname(path) === path) return path;
    const folder = realPlace(dirname(path));
    const isLink = fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
    return isLink ? realPlace(resolve(folder, fs.readlinkSync(path))) : join(folder, basename(path));
  }
}

import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { badUsage } from "../../base/errors.ts";
import { TOKEN } from "../../base/token.ts";
import { withHome } from "../with-home.ts";

export interface SidecarOptions {
  /** `http://127.0.0.1:PORT`, `https://HOST:PORT` or `unix:PATH`. The default is `$GATELATCH_URL`. */
  gate?: string | undefined;
  /** The default is `$GATELATCH_TOKEN`. */
  token?: string | undefined;
  /** A file that holds the token. The default is `$GATELATCH_TOKEN_FILE`. */
  tokenFile?: string | undefined;
}

/** Where a sidecar is, and what to show it. */
export interface SidecarAddress {
  url: URL;
  socket: string | undefined;
  token: string;
  /** Every file that has been named as holding a token. No tool may touch one. */
  tokenFiles: string[];
}

/** The sidecar that the options or the environment name, or undefined if the gate is local. */
export function chosenSidecar({ gate, token, tokenFile }: SidecarOptions = {}): SidecarAddress | undefined {
  const { GATELATCH_URL, GATELATCH_TOKEN } = process.env;
  const named = gate ?? (GATELATCH_URL || undefined);
  if (named === undefined) {
    if (token === undefined && tokenFile === undefined) return undefined;
    throw badUsage("A token is for a sidecar, and none is named. Give its URL with --gate or GATELATCH_URL.");
  }
  const place = placeOf(named);
  const given = tokenFile === undefined ? undefined : pathOf(tokenFile);
  const [inherited] = inheritedTokenFiles();
  const sources =
    token !== undefined || given !== undefined ? [token, given] : [GATELATCH_TOKEN || undefined, inherited];
  return {
    ...place,
    token: tokenFrom(sources[0], sources[1]),
    tokenFiles: [given, inherited].flatMap((path) => path || []),
  };
}

/** The file that the environment names, if it names one. */
export function inheritedTokenFiles(): string[] {
  const { GATELATCH_TOKEN_FILE } = process.env;
  return GATELATCH_TOKEN_FILE ? [pathOf(GATELATCH_TOKEN_FILE)] : [];
}

/** A host's JSON config passes `~` on unexpanded. */
function pathOf(given: string): string {
  return resolve(withHome(given));
}

function placeOf(text: string): Pick<SidecarAddress, "url" | "socket"> {
  if (/^unix:./.test(text)) return { url: new URL("http://localhost"), socket: pathOf(text.slice("unix:".length)) };
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw badUsage(
      "Give the sidecar as http://127.0.0.1:PORT, https://HOST:PORT or unix:PATH, with no login or query.",
    );
  }
  if (url.protocol === "http:" && !/^(?:localhost|\[::1\]|127(?:\.\d+){3})$/.test(url.hostname)) {
    throw badUsage(`A token sent to \`${url.hostname}\` over plain HTTP could be read on the way. Use https://.`);
  }
  return { url, socket: undefined };
}

function tokenFrom(text: string | undefined, file: string | undefined): string {
  if (text !== undefined && file !== undefined) throw badUsage("Both a token and a token file are given. Keep one.");
  const token = (file === undefined ? text : readToken(file))?.trim();
  if (token === undefined) {
    throw badUsage(
      "The sidecar needs a token. Set GATELATCH_TOKEN, or name a file with --token-file or GATELATCH_TOKEN_FILE.",
    );
  }
  if (TOKEN.test(token)) return token;
  const holder = file === undefined ? "The token is not" : "The token file does not hold, as UTF-8 text,";
  throw badUsage(`${holder} what \`gatelatch credential issue\` writes.`);
}

/** The path is not repeated, since a token is easily given in its place. */
function readToken(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch (error) {
    throw badUsage(
      `The token file cannot be read (${(error as NodeJS.ErrnoException).code}). Check its path and owner.`,
    );
  }
}

import type { ClientConfig } from "pg";
import { parse, toClientConfig } from "pg-connection-string";
import { badUsage, messageOf } from "../../base/errors.ts";
import { readUrl } from "../place.ts";

const TLS_MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];

export interface Address {
  config: ClientConfig;
  /** Whether a server that offers no TLS may be used without it. */
  tlsIsOptional: boolean;
}

/** Reads a URL as `psql` would. The driver by itself gives `sslmode` other meanings. */
export function addressOf(place: string): Address {
  const url = readUrl(place);
  if (!url) {
    throw badUsage(
      "The store's URL cannot be read. Write it as `postgres://USER:PASSWORD@HOST:PORT/DATABASE`, with any of " +
        "`@ / ? # %` in the password written as `%40 %2F %3F %23 %25`.",
    );
  }
  const { searchParams } = url;
  const trustsSystem = searchParams.get("sslrootcert") === "system";
  const implied = trustsSystem || searchParams.get("ssl") === "true" ? "verify-full" : undefined;
  const mode = searchParams.get("sslmode") ?? implied ?? (process.env.PGSSLMODE || "prefer");
  if (!TLS_MODES.includes(mode)) throw badUsage(`The store's \`sslmode\` must be one of ${TLS_MODES.join(", ")}.`);
  searchParams.set("sslmode", mode === "allow" ? "prefer" : trustsSystem ? "verify-full" : mode);
  searchParams.set("uselibpqcompat", "true");
  if (trustsSystem) searchParams.delete("sslrootcert");
  try {
    const config = toClientConfig(parse(url.href));
    // Without this, the certificate of a server that is named by its address is checked against `localhost`.
    if (typeof config.ssl === "object") config.ssl.host = config.host;
    return {
      config: { application_name: "gatelatch", keepAlive: true, keepAliveInitialDelayMillis: 10_000, ...config },
      tlsIsOptional: !trustsSystem && (mode === "allow" || mode === "prefer"),
    };
  } catch (error) {
    throw badUsage(`The store's URL cannot be used (${messageOf(error)}). Correct it.`);
  }
}

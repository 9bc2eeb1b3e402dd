import { isPostgres, passwordIn } from "../ledger/ledger.ts";
import { WEBHOOK_VARIABLES } from "../policy/notify.ts";
import { storePlace } from "./home.ts";

const GATE_SECRETS = new Set(["GATELATCH_TOKEN", "GATELATCH_TOKEN_FILE", "GATELATCH_STORE"]);

/** What a process that the gate starts may inherit: everything but the gate's own credentials. */
export function inheritedEnvironment(): NodeJS.ProcessEnv {
  const isSecret = (name: string) =>
    GATE_SECRETS.has(name) || name.startsWith(WEBHOOK_VARIABLES) || (name === "PGPASSWORD" && needsPgPassword());
  const spelt = (name: string) => (process.platform === "win32" ? name.toUpperCase() : name);
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !isSecret(spelt(name))));
}

/** Otherwise the variable is someone else's, such as a database server's that the gate stands in front of. */
function needsPgPassword(): boolean {
  const place = storePlace();
  return isPostgres(place) && (passwordIn(place) || process.env.PGPASSWORD) === process.env.PGPASSWORD;
}

/** The run of the `gatelatch supervise` that this process runs under, which is the default parent of any other run. */
export function enclosingRun(run: string | undefined): string | undefined {
  const { GATELATCH_RUN } = process.env;
  return GATELATCH_RUN && GATELATCH_RUN !== run ? GATELATCH_RUN : undefined;
}

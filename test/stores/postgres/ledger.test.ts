import { beforeEach, describe, vi } from "vitest";
import { usePostgres } from "../../support/postgres.ts";

// The ledger's races, again with a database in place of each state folder.

const postgres = usePostgres({ fsync: "off" });
beforeEach(async () => void vi.stubEnv("GATELATCH_STORE", await postgres().createDatabase()));

describe("budgets", async () => void (await import("../../ledger/budgets.test.ts")));
describe("processes", async () => void (await import("../../ledger/processes.test.ts")));

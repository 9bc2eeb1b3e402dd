import { onTestFinished } from "vitest";
import { openStore } from "../../../src/stores/open.ts";
import { usePostgres } from "../../support/postgres.ts";
import { storeContract } from "../contract.ts";

// The store must not depend on the server's defaults.
const postgres = usePostgres({ fsync: "off", default_transaction_isolation: "serializable" });

storeContract(async () => {
  const url = await postgres().createDatabase();
  const stores = await Promise.all([openStore(url), openStore(url)]);
  onTestFinished(async () => void (await Promise.all(stores.map((store) => store.close()))));
  return stores;
});

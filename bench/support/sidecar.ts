import { startOnFreePort } from "./http-server.ts";
import { library } from "./library.ts";
import { GATELATCH, plainEnvironment } from "./measure.ts";

/** A workload's token if a run is named, and otherwise an operator's. */
export async function issueToken(folder: string, run?: string): Promise<string> {
  const operator = await library.openOperator({ home: `${folder}/state` });
  const { token } = await operator.issueCredential(run ? { role: "workload", run } : { role: "operator" });
  await operator.close();
  return token;
}

export type Sidecar = Awaited<ReturnType<typeof startSidecar>>;

/** `serve`, on the policy and the ledger of a folder. */
export async function startSidecar(folder: string) {
  const words = [...GATELATCH, "serve", "--policy", `${folder}/gatelatch.yaml`, "--port", "{port}"];
  const server = await startOnFreePort(words, plainEnvironment(folder));
  const post = async (path: string, input: object, token = "") => {
    const headers = { authorization: `Bearer ${token}` };
    const response = await fetch(new URL(path, server.url), { method: "POST", body: JSON.stringify(input), headers });
    if (!response.ok) throw new Error(await response.text());
    return response;
  };
  return { ...server, post };
}

/** Signs in to the console, and gives the ways in which its pages ask. `answered` hears of each part of an answer. */
export async function signIn({ post }: Sidecar, credential: string) {
  const { token } = (await (await post("/console/api/sign-in", { credential })).json()) as { token: string };
  const ask = (name: string, input: object) => post(`/console/api/${name}`, input, token);
  return {
    async query(filter: object, answered?: () => void) {
      for (let progress = 0; progress < 1; answered?.())
        ({ progress } = (await (await ask("records", { filter })).json()) as { progress: number });
    },
    async drain(name: string, input: object, answered: () => void) {
      for await (const _ of (await ask(name, input)).body ?? []) answered();
    },
  };
}

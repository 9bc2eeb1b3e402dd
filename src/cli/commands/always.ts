import { visible } from "../../base/text.ts";
import { previewLines } from "../always-lines.ts";
import { confirm, hasTerminal } from "../confirm.ts";
import { operate } from "../operate.ts";
import { jsonLine, print } from "../output.ts";

interface AlwaysOptions {
  yes?: boolean;
  digest?: string;
  json?: boolean;
}

export async function always(id: string, { yes, digest, json }: AlwaysOptions): Promise<void> {
  await operate(async (operator) => {
    const preview = await operator.previewAlways(id);
    if (!json) print(...previewLines(preview));
    const isWanted = preview.possible && (yes || digest !== undefined || (!json && (await confirm("Add it?"))));
    if (isWanted) await operator.always(id, digest ?? preview.digest);
    else process.exitCode = 1;
    if (json) print(jsonLine({ ...preview, added: isWanted }));
    else if (isWanted) print(`Added to ${visible(preview.file)}. The call passes now, or when it is sent again.`);
    else if (preview.possible) print(`Nothing was changed.${hasTerminal() ? "" : " To add it, run this with --yes."}`);
  });
}

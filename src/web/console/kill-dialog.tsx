import { Dialog, ReasonField } from "../kit/dialog.tsx";
import { kill } from "./api.ts";
import { announce } from "./toast.tsx";

export function KillDialog({ run, onClose }: { run: string; onClose(): void }) {
  const action = {
    label: "Kill run",
    danger: true,
    run: (field: (name: string) => string) => kill(run, field("reason")).then(() => announce(`Killed \`${run}\`.`)),
  };
  return (
    <Dialog title={`Kill ${run}?`} action={action} onClose={onClose}>
      <p>This run and every run under it lose their requests, approvals and grants, and can start nothing more.</p>
      <ReasonField />
    </Dialog>
  );
}

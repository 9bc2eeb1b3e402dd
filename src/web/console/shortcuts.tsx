import { Dialog } from "../kit/dialog.tsx";

const SHORTCUTS = [
  ["1 2 3 4 5", "Inbox, Runs, Records, Workbench, Pins"],
  ["j k", "Next and previous request"],
  ["↑ ↓", "Scroll the request"],
  ["a Enter", "Approve once"],
  ["w", "Approve for a while…"],
  ["A", "Always allow…"],
  ["r", "Reject…"],
  ["x", "Kill the run…"],
  ["/", "Search, on Records"],
  ["?", "This list"],
] as const;

export function Shortcuts({ onClose }: { onClose(): void }) {
  return (
    <Dialog title="Keyboard" onClose={onClose}>
      <dl class="shortcuts">
        {SHORTCUTS.map(([keys, meaning]) => (
          <div key={keys}>
            <dt>
              {keys.split(" ").map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
      <p class="muted">No single key approves anything, so typing into the wrong window does no harm.</p>
    </Dialog>
  );
}

const PATHS = {
  allow: "M5 12.5l4.5 4.5L19 7.5",
  ask: "M12 7.5V12l3 2M12 3.5a8.5 8.5 0 100 17 8.5 8.5 0 000-17z",
  deny: "M6.5 6.5l11 11M17.5 6.5l-11 11",
  inbox: "M4 13l2.5-8h11l2.5 8v6H4zM4 13h4.5l1.5 2.5h4l1.5-2.5H20",
  runs: "M4 4h7v5H4zM13 15h7v5h-7zM7.5 9v8.5H13",
  records: "M5 20v-7M10 20V5M15 20v-10M20 20v-4",
  workbench: "M8.5 7l-5 5 5 5M15.5 7l5 5-5 5",
  pins: "M9 4h6l-.5 6 3.5 4H6l3.5-4zM12 14v6.5",
  eye: "M2.5 12C7 4.5 17 4.5 21.5 12 17 19.5 7 19.5 2.5 12zM12 9.5a2.5 2.5 0 100 5 2.5 2.5 0 000-5z",
  stop: "M8.5 3.5h7l5 5v7l-5 5h-7l-5-5v-7zM8.5 12h7",
  pause: "M9 6v12M15 6v12",
  play: "M8 5.5v13l10-6.5z",
  warning: "M12 4l9 15.5H3zM12 10v4M12 16.8v.1",
  shield: "M12 3.5l7 2.5v6c0 4-3 7-7 8.5-4-1.5-7-4.5-7-8.5V6zM9 12l2.2 2.2L15 10.2",
  search: "M10.5 4.5a6 6 0 100 12 6 6 0 000-12zM15 15l5 5",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 19.5h14",
  back: "M14.5 6l-6 6 6 6",
  file: "M6 3.5h8l4 4v13H6zM13.5 3.5V8H18",
  globe: "M12 3.5a8.5 8.5 0 100 17 8.5 8.5 0 000-17zM3.5 12h17M12 3.5c-4.5 5-4.5 12 0 17 4.5-5 4.5-12 0-17",
  theme: "M19.5 14.5A8 8 0 019.5 4.5a8 8 0 1010 10z",
  keys: "M3 6.5h18v11H3zM7 10.5h.1M12 10.5h.1M17 10.5h.1M8 14h8",
  out: "M10 4.5H5v15h5M15 8l4 4-4 4M9.5 12H19",
  gate: "M6.5 6v12M17.5 6v12M6.5 8.5h11M6.5 15.5h11M6.5 15.5l11-7",
};

export type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { name: IconName }) => (
  <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);

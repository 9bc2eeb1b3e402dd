import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** Unchanged lines, and arguments that a diff stands for, hide nothing of the call. */
const FOLDED = ".fold:not(.unchanged *, details *)";
/** A card's border and padding, in pixels. */
const EDGE = 12;

interface Reading {
  /** For the pane that scrolls. */
  pane: RefObject<HTMLDivElement | null>;
  /** For the part of it that says what the call does. */
  call: RefObject<HTMLDivElement | null>;
  isUnread(): boolean;
}

/** Follows how much of a request has been on the screen. */
export function useReading(): Reading {
  const pane = useRef<HTMLDivElement>(null);
  const call = useRef<HTMLDivElement>(null);
  const furthest = useRef(0);

  useLayoutEffect(() => {
    const scroller = pane.current as HTMLElement;
    scroller.addEventListener("scroll", () => {
      furthest.current = Math.max(furthest.current, scroller.scrollTop);
    });
    // So that the arrow and page keys scroll it. A button keeps the focus, since a press of it may be on its way.
    if (!document.activeElement?.matches("button")) scroller.focus();
  }, []);

  const isUnread = () => {
    const [scroller, content] = [pane.current as HTMLElement, call.current as HTMLElement];
    const below = content.getBoundingClientRect().bottom - scroller.getBoundingClientRect().bottom;
    const scrolledBack = Math.max(0, furthest.current - scroller.scrollTop);
    return below - scrolledBack > EDGE || content.querySelector(FOLDED) !== null;
  };
  return { pane, call, isUnread };
}

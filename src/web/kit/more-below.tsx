import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Put last in something that scrolls. Many systems hide scroll bars, so this says when there is more to read. */
export function MoreBelow() {
  const end = useRef<HTMLDivElement>(null);
  const [more, setMore] = useState(false);
  const scroller = () => end.current?.parentElement;
  useLayoutEffect(() => {
    const observer = new IntersectionObserver((entries) => setMore(!entries.at(-1)?.isIntersecting), {
      root: scroller(),
    });
    observer.observe(end.current as Element);
    return () => observer.disconnect();
  }, []);
  const pageDown = () => scroller()?.scrollBy({ top: (scroller()?.clientHeight ?? 0) * 0.8 });
  return (
    <>
      <div ref={end} class="end" />
      <div class="more-below">
        {more && (
          <button type="button" onClick={pageDown}>
            More below ↓
          </button>
        )}
      </div>
    </>
  );
}

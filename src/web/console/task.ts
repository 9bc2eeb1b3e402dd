import { useRef, useState } from "preact/hooks";
import { messageOf } from "../../base/errors.ts";

interface TaskState<Result> {
  busy?: boolean;
  result?: Result;
  problem?: string;
}

/** Work that a person starts. Once it is cleared or started again, its answer is dropped. */
export function useTask<Result>() {
  const [state, setState] = useState<TaskState<Result>>({});
  const turn = useRef(0);
  const clear = (next: TaskState<Result> = {}) => {
    setState(next);
    return ++turn.current;
  };
  const start = async (work: () => Promise<Result>) => {
    const own = clear({ busy: true });
    const next = await work().then(
      (result) => ({ result }),
      (error) => ({ problem: messageOf(error) }),
    );
    if (own === turn.current) setState(next);
  };
  return { ...state, start, clear };
}

type Action = (...given: never[]) => Promise<void>;

/** An action whose code is loaded only when its command is run. */
export function lazy<Name extends string>(load: () => Promise<Record<NoInfer<Name>, Action>>, name: Name) {
  return async (...given: unknown[]): Promise<void> => (await load())[name](...(given as never[]));
}

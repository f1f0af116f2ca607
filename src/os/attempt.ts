/** Undefined if the action throws. For work whose failure only means that there is no answer. */
export function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

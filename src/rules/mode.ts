// Which environment a command gets when its caller names none.
import type { Caller } from "../model/caller.js";
import { DEFAULT_ENVIRONMENT, isProduction } from "../model/catalog/layers.js";

/**
 * A mode, or the modes among which a person has to choose. `intent` has the modes that the command's
 * steps are for, and `overriding` those whose own file overrides a variable.
 */
export function inferMode(
  intent: ReadonlySet<string>,
  overriding: readonly string[],
  testMode: string,
): string | string[] {
  const wanted = [...intent].filter((mode) => !isProduction(mode) || overriding.includes(mode));
  const [only = DEFAULT_ENVIRONMENT] = wanted;
  const isClear = wanted.length === 0 ? !overriding.includes(testMode) : wanted.length === 1;
  if (isClear && !isProduction(only)) return only;
  return [...new Set([DEFAULT_ENVIRONMENT, ...wanted, ...overriding])];
}

/** A person's answer serves later calls, but gives no agent production. */
export function mayReuseAnswer(caller: Caller, mode: string): boolean {
  return caller.kind === "person" || !isProduction(mode);
}

// The hook runs nothing. It follows where text would flow, and notes what would reach the transcript.
import type { Leak, JudgedLine } from "../../model/shell/hook-finding.js";

/** Stands for text that only running the command would tell. */
export const UNKNOWN = "\0";

/** A word after expansion, or what a command reads or writes. */
export interface Value {
  text: string;
  leaks: readonly Leak[];
  /** Has wildcards or braces that the shell would expand. */
  pattern?: boolean;
  /** It has come through warden's mask, and so may hold a marker. */
  isMasked?: boolean;
}

export const plain = (text: string): Value => ({ text, leaks: [] });
export const unknown = (leaks: readonly Leak[] = []): Value => ({ text: UNKNOWN, leaks });
export const NOTHING = plain("");

export function leaksOf(values: readonly Value[]): Leak[] {
  return [...new Set(values.flatMap((value) => value.leaks))];
}

export const textsOf = (values: readonly Value[]): string[] => values.map(({ text }) => text);

export type LineTest = (line: JudgedLine, at: number, lines: readonly JudgedLine[]) => boolean;

/** What is left of these after a filter of their lines, with `context` lines around each that it keeps. */
export function keepLines(leaks: readonly Leak[], keeps: LineTest, context = 0): Leak[] {
  return leaks.flatMap((leak) => {
    if (!leak.lines || leak.isRearranged) return leak;
    const kept = leak.lines.flatMap((line, at, lines) => (keeps(line, at, lines) ? at : []));
    // `next` is the first kept line that is not too far above the line at hand.
    let next = 0;
    const lines = leak.lines.filter((_, at) => {
      while ((kept[next] ?? at) < at - context) next++;
      return next < kept.length && (kept[next] ?? at) <= at + context;
    });
    return lines.some(({ isSecret }) => isSecret) ? { ...leak, lines } : [];
  });
}

/** What is left once each line is cut at its first `=`. A bare value, or the rest of a long one, has none. */
export const afterCut = (leaks: readonly Leak[]): Leak[] =>
  keepLines(leaks, ({ name }) => name === undefined);

/** After a program has changed the lines, no later filter can be trusted to leave the secret out. */
export const rearranged = (leaks: readonly Leak[]): Leak[] =>
  leaks.map((leak) => ({ ...leak, isRearranged: true }));

/** Far above what a model writes in one call. */
export const MAX_CHARACTERS = 4 * 1024 * 1024;

/** The command is past a limit, so it cannot be judged. */
export class TooComplex extends Error {}

export function concat(values: readonly Value[], separator = ""): Value {
  if (values.reduce((size, { text }) => size + text.length, 0) > MAX_CHARACTERS)
    throw new TooComplex();
  const text = values.map((value) => value.text).join(separator);
  return {
    text,
    leaks: leaksOf(values),
    pattern: values.some((value) => value.pattern),
    isMasked: values.some((value) => value.isMasked),
  };
}

/** Separates the words that a loop's variable takes. Not a line break, which would end a command in `sh -c`. */
export const OR = "\t";

/**
 * The value of a loop's variable: all its words at once, since the body is walked only once.
 * It begins and ends with unknown text, so that `$name.bak` is not taken for a known word.
 */
export const anyOf = (words: readonly Value[]): Value =>
  concat([unknown(), ...words, unknown()], OR);

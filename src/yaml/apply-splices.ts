/** Offsets in a text, and what to put between them. */
export interface Splice {
  from: number;
  to: number;
  text: string;
}

/** The splices must not overlap. Nothing outside them changes. */
export function applySplices(text: string, splices: readonly Splice[]): string {
  let result = "";
  let done = 0;
  for (const splice of splices.toSorted((a, b) => a.from - b.from)) {
    result += text.slice(done, splice.from) + splice.text;
    done = splice.to;
  }
  return result + text.slice(done);
}

// Works out which of the old text's values each marker in the new text stands for. Each value is used at
// most once, so that an edit cannot copy a secret.
import { MARKERS } from "../../model/marker.js";
import { groupBy } from "../../text/text.js";
import { type Hidden, NotRestorable, type View } from "./view.js";

interface MarkerUse {
  marker: string;
  /** Its line, and which marker of that line it is. */
  line: string;
  /** The last line before it that both texts have just once, which tells two sections apart. */
  heading: string;
  /** The quotation mark around it, if any. */
  quote: string;
  hidden?: Hidden;
}

const UNCLEAR =
  "several of the file's values have the same marker, and it is not clear which goes where. Edit one place at a time";

export function carryOver(old: View, text: string): Hidden[] {
  const inOld = singleLines(old.text);
  const headings = new Set([...singleLines(text)].filter((line) => inOld.has(line)));
  const free = new Set(
    markersIn(old.text, headings).map((place, at) => ({ ...place, hidden: old.hidden[at] })),
  );
  const wanted = markersIn(text, headings);

  // First pair the markers whose lines are unchanged, and then the rest by their names.
  for (const key of ["line", "marker"] as const) {
    const offered = groupBy(free, (use) => use[key]);
    const open = wanted.filter(({ hidden }) => !hidden);
    for (const [name, takers] of groupBy(open, (use) => use[key])) {
      const givers = offered.get(name) ?? [];
      const differ = givers.some(({ hidden }) => hidden?.text !== givers[0]?.hidden?.text);
      if (differ && (key === "marker" || takers.length !== givers.length))
        throw new NotRestorable(UNCLEAR);
      const underHeading = groupBy(givers, (use) => use.heading);
      for (const taker of takers) {
        const giver = (differ ? underHeading.get(taker.heading) : givers)?.shift();
        if (differ && !giver) throw new NotRestorable(UNCLEAR);
        if (!giver || !free.delete(giver)) continue;
        requireSameReading(giver, taker);
        taker.hidden = giver.hidden;
      }
    }
  }
  return wanted.map(({ marker, hidden }) => {
    if (hidden) return hidden;
    throw new NotRestorable(
      `it adds ${marker}, which the text that it replaces does not have. A value cannot be copied, except with its whole file by cp. To move one within its file, have one edit's old text cover both places`,
    );
  });
}

/** The model cannot see that a value needs its quotes, as one with a `#` does. */
function requireSameReading({ quote, hidden }: MarkerUse, taker: MarkerUse): void {
  const isSpecial = taker.quote ? /["'`$#\\\n]/ : /[^\w+=:./-]/;
  if (quote === taker.quote || hidden?.text === taker.marker || !isSpecial.test(hidden?.text ?? ""))
    return;
  throw new NotRestorable(
    `other quotes around ${taker.marker} could change how its value is read. Keep them as they are`,
  );
}

function quoteAt(line: string, index: number): string {
  for (const quoted of line.matchAll(/(["'`])(?:\\.|(?!\1)[^\\])*\1/g))
    if (quoted.index < index && index < quoted.index + quoted[0].length) return quoted[0].charAt(0);
  return "";
}

function markersIn(text: string, headings: ReadonlySet<string>): MarkerUse[] {
  let heading = "";
  return text.split("\n").flatMap((line) => {
    if (headings.has(line)) heading = line;
    return Array.from(line.matchAll(MARKERS), ({ 0: marker, index }, at) => ({
      marker,
      quote: quoteAt(line, index),
      line: `${at} ${line.trim()}`,
      heading,
    }));
  });
}

function singleLines(text: string): Set<string> {
  const seen = new Set<string>();
  const single = new Set<string>();
  for (const line of text.split("\n")) {
    if (seen.has(line)) single.delete(line);
    else if (line.trim()) single.add(line);
    seen.add(line);
  }
  return single;
}

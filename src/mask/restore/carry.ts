// Which of the old text's values each marker of the new text stands for. Each is used once, so none gains a copy.
import { MARKERS } from "../../model/marker.js";
import { type Hidden, NotRestorable, type View } from "./view.js";

interface Place {
  marker: string;
  /** Its line, and which marker of that line it is. */
  line: string;
  /** The last line before it that both texts have just once, which tells two sections apart. */
  heading: string;
  hidden?: Hidden;
}

const UNCLEAR =
  "several of the file's values have the same marker, and it is not clear which goes where. Edit one place at a time";

export function carryOver(old: View, text: string): Hidden[] {
  const inOld = singleLines(old.text);
  const headings = new Set([...singleLines(text)].filter((line) => inOld.has(line)));
  const free = new Set(
    placesIn(old.text, headings).map((place, at) => ({ ...place, hidden: old.hidden[at] })),
  );
  const wanted = placesIn(text, headings);

  for (const key of ["line", "marker"] as const) {
    const offered = groupedBy(free, key);
    const open = wanted.filter(({ hidden }) => !hidden);
    for (const [name, takers] of groupedBy(open, key)) {
      const givers = offered.get(name) ?? [];
      const differ = givers.some(({ hidden }) => hidden?.text !== givers[0]?.hidden?.text);
      if (differ && (key === "marker" || takers.length !== givers.length)) throw new NotRestorable(UNCLEAR);
      const underHeading = groupedBy(givers, "heading");
      for (const taker of takers) {
        const giver = (differ ? underHeading.get(taker.heading) : givers)?.shift();
        if (differ && !giver) throw new NotRestorable(UNCLEAR);
        if (giver && free.delete(giver)) taker.hidden = giver.hidden;
      }
    }
  }
  return wanted.map(({ marker, hidden }) => {
    if (hidden) return hidden;
    throw new NotRestorable(
      `it adds ${marker}, which the text that it replaces does not have. A value cannot be copied. To move one within its file, have one edit's old text cover both places`,
    );
  });
}

function placesIn(text: string, headings: ReadonlySet<string>): Place[] {
  let heading = "";
  return text.split("\n").flatMap((line) => {
    if (headings.has(line)) heading = line;
    return (line.match(MARKERS) ?? []).map((marker, at) => ({
      marker,
      line: `${at} ${line.trim()}`,
      heading,
    }));
  });
}

function singleLines(text: string): Set<string> {
  const [seen, single] = [new Set<string>(), new Set<string>()];
  for (const line of text.split("\n")) {
    if (seen.has(line)) single.delete(line);
    else if (line.trim()) single.add(line);
    seen.add(line);
  }
  return single;
}

function groupedBy<T extends Place>(
  places: Iterable<T>,
  key: "line" | "marker" | "heading",
): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const place of places) {
    const group = groups.get(place[key]) ?? [];
    groups.set(place[key], group);
    group.push(place);
  }
  return groups;
}

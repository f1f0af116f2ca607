// A file as the model saw it, and what each marker there stands for.
import { MARKERS } from "../../model/marker.js";
import type { Hit } from "../request/known-values.js";
import { markerFor } from "../request/request-masker.js";

export type HitsIn = (bytes: Buffer) => Hit[];

export interface Hidden {
  text: string;
  /** What the filter put around the marker, to keep JSON valid. */
  quote?: string;
}

export interface View {
  text: string;
  /** One for each marker in the text. A marker that the file really holds stands for itself. */
  hidden: Hidden[];
}

/** Why an edit cannot keep its values, in words for the model. */
export class NotRestorable extends Error {}

/** Far enough for a private key, and for what tells that a value is a secret. */
const CONTEXT = 8 * 1024;

/** With `byLine`, a value of several lines gets a marker on each, as after a tool that numbers lines. */
export function viewOf(text: string, hitsIn: HitsIn, byLine: boolean): View {
  const bytes = Buffer.from(text);
  const view: View = { text: "", hidden: [] };
  const show = (visible: string): void => {
    view.text += visible;
    for (const [literal] of visible.matchAll(MARKERS)) view.hidden.push({ text: literal });
  };
  let at = 0;
  for (const hit of hitsIn(bytes)) {
    show(bytes.toString("utf8", at, hit.start));
    view.text += bytes
      .toString("utf8", hit.start, hit.end)
      .replace(byLine ? /\S(?:.*\S)?/g : /.+/s, (part) => {
        view.hidden.push({ text: part, quote: hit.quote });
        return markerFor(hit);
      });
    at = hit.end;
  }
  show(bytes.toString("utf8", at));
  return view;
}

/** The part of a file that can hold the quoted text. To mask all of a large file would hold up the reply. */
export function around(file: string, quoted: string): string {
  const longest = quoted
    .split(MARKERS)
    .reduce((best, each) => (each.length > best.length ? each : best));
  // Without the quotes that the filter may have added.
  const anchor = longest.replace(/^\\*"|\\*"$/g, "");
  const reach = quoted.length + CONTEXT * (quoted.match(MARKERS)?.length ?? 1);
  const start = file.lastIndexOf("\n", file.indexOf(anchor) - reach);
  const end = file.indexOf("\n", file.lastIndexOf(anchor) + reach);
  return file.slice(Math.max(start, 0), end === -1 ? undefined : end + 1);
}

/** What the markers of a quoted text stand for. */
export function hiddenIn(view: View, quoted: string): Hidden[] {
  const count = quoted.match(MARKERS)?.length ?? 0;
  const readings: Hidden[][] = [];
  let before = 0;
  for (const skipped of view.text.split(quoted).slice(0, -1)) {
    before += skipped.match(MARKERS)?.length ?? 0;
    readings.push(view.hidden.slice(before, before + count));
    before += count;
  }
  const [first] = readings;
  if (!first)
    throw new NotRestorable(
      "its old text is not in the file as it is now. Read the file again, and quote it exactly",
    );
  if (readings.some((reading) => reading.some(({ text }, at) => text !== first[at]?.text)))
    throw new NotRestorable(
      "its old text is in several places, with different values. Quote more lines around it",
    );
  return first;
}

/** Whether both texts look the same once masked. Markers' names do not count, and a row of them counts as one. */
export function looksAlike(one: string, other: string, hitsIn: HitsIn): boolean {
  const outline = (text: string): string =>
    viewOf(text, hitsIn, false)
      .text.replace(MARKERS, "\0")
      .replace(/\0(?:(?:[\s+-]|\\+n)*\0)+/g, "\0");
  return outline(one) === outline(other);
}

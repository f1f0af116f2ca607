// Numbers the markers in a call as it is written. The numbers survive each layer of parsing, so the values can go
// back in their places with no other byte changed.
import { randomBytes } from "node:crypto";
import { MARKER_PREFIX, MARKERS } from "../../model/marker.js";
import { carryOver } from "./carry.js";
import {
  around,
  type Hidden,
  hiddenIn,
  type HitsIn,
  looksAlike,
  NotRestorable,
  type View,
  viewOf,
} from "./view.js";

/** What a call does to one file. Its texts have numbered markers. */
export interface Change {
  /** Each has to be in the file. */
  quoted: string[];
  /** What goes, if not the whole file. */
  removed?: string[];
  added: string[];
}

/** Spells a value for its place in the call. `slot` is the numbered marker that stands there. */
export type Escape = (value: string, slot: string) => string;

export class Slots {
  readonly numbered: string;
  /** Random, so that no call can bring numbers of its own. */
  readonly #tag = `${MARKER_PREFIX} ${randomBytes(6).toString("hex")}`;
  readonly #pattern = new RegExp(
    String.raw`(\\*")?(\[${this.#tag.slice(1)}(\d+)#)([^\]]*\])(\\*")?`,
    "g",
  );
  readonly #hidden = new Map<string, Hidden>();

  constructor(
    private readonly input: string,
    private readonly hitsIn: HitsIn,
  ) {
    let count = 0;
    this.numbered = input.replace(
      MARKERS,
      (marker) => `${this.#tag}${count++}#${marker.slice(MARKER_PREFIX.length + 1)}`,
    );
  }

  /**
   * Finds the values for one file's change, or throws NotRestorable. It tries the file's view with one
   * marker for each value, and then with one for each line. A failure keeps the values found so far.
   */
  fill(change: Change, file: string): void {
    try {
      this.#fillFrom(change, file, false);
    } catch (error) {
      if (!(error instanceof NotRestorable)) throw error;
      try {
        this.#fillFrom(change, file, true);
      } catch {
        throw error;
      }
    }
  }

  /** The call with the values that were found. Throws if the next request would show one. */
  filled(escape: Escape): string {
    const filled = this.#spelled(this.numbered, this.#hidden, escape);
    this.#requireHidden(this.input, filled);
    return filled;
  }

  /** The text with ordinary markers in place of the numbered ones. */
  plain(text: string): string {
    return this.#spelled(text, new Map());
  }

  #fillFrom({ quoted, removed, added }: Change, file: string, byLine: boolean): void {
    for (const text of quoted.filter((each) => each.includes(this.#tag))) {
      const plain = this.#comparable(text);
      this.#assign(text, hiddenIn(viewOf(around(file, plain), this.hitsIn, byLine), plain));
    }
    const written = added.join("\n");
    if (!written.includes(this.#tag)) return;
    const old = removed
      ? this.#viewOfRemoved(removed.join("\n"))
      : viewOf(file, this.hitsIn, byLine);
    this.#assign(written, carryOver(old, this.#comparable(written)));
  }

  #viewOfRemoved(text: string): View {
    const hidden = this.#numbersIn(text).flatMap((number) => this.#hidden.get(number) ?? []);
    return { text: this.#comparable(text), hidden };
  }

  #assign(text: string, values: readonly Hidden[]): void {
    if (values.some((value) => value.text.includes("\ufffd")))
      throw new NotRestorable("a value there is not UTF-8 text. Leave its line out of the edit");
    const found = new Map(
      this.#numbersIn(text).map((number, at) => [number, values[at] as Hidden]),
    );
    this.#requireHidden(this.plain(text), this.#spelled(text, found));
    for (const [number, value] of found) this.#hidden.set(number, value);
  }

  #requireHidden(written: string, filled: string): void {
    if (written === filled || looksAlike(written, filled, this.hitsIn)) return;
    throw new NotRestorable(
      "a value there is hidden only after its own name. Keep that name before its marker, in the old text and the new",
    );
  }

  /** Harnesses show and match a file with plain line ends. */
  #comparable(text: string): string {
    return this.plain(text).replaceAll("\r\n", "\n");
  }

  #numbersIn(text: string): string[] {
    return Array.from(text.matchAll(this.#pattern), ([, , , number = ""]) => number);
  }

  #spelled(
    text: string,
    values: ReadonlyMap<string, Hidden>,
    escape: Escape = (value) => value,
  ): string {
    return text.replace(this.#pattern, (_, ...groups: (string | undefined)[]) => {
      const [before = "", slot = "", number = "", name = "", after = ""] = groups;
      const value = values.get(number);
      if (!value) return `${before}${MARKER_PREFIX} ${name}${after}`;
      const spelled = escape(value.text, slot);
      // The filter put quotes around a marker for a bare JSON value, and they go with the marker.
      const areQuotesAdded =
        value.quote && before === after && before === escape(value.quote, slot);
      return areQuotesAdded ? spelled : before + spelled + after;
    });
  }
}

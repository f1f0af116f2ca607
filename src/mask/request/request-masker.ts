import type { HeldByProject } from "../../detect/chance.js";
import type { Secret } from "../../model/secret.js";
import { marker } from "../../model/marker.js";
import { JsonTree } from "./json-tree.js";
import type { Hit, KnownSecret } from "./known-values.js";
import { digestOf, type Passage, passagesOf, type Place } from "./passages.js";
import { Recent } from "./recent.js";
import { type Surveyed, TextSearch } from "./text-search.js";

/** Passages and masked spans. A conversation that fills a model's context has a few thousand. */
const REMEMBERED = 20_000;
const NONE: readonly Edit[] = [];

/** A span to hide, counted from the start of one of a passage's places. */
interface Edit extends Hit {
  place: number;
}

/** The readings of one string, and later what was found in them. */
interface Search {
  surveyed: Surveyed[];
  hits?: Hit[];
}

/** Masks the requests of one session. Of those it has sent, it keeps only digests and the spans that it hid. */
export class RequestMasker {
  readonly #search: TextSearch;
  readonly #sent = new Recent<readonly Edit[]>(REMEMBERED, (edits) => 1 + edits.length);
  readonly #counted = new Recent<true>(REMEMBERED);
  readonly #counts = new Map<string, number>();
  /** By name, how many places were masked. A turn that is sent again is not counted again. */
  readonly counts: ReadonlyMap<string, number> = this.#counts;

  /** `onHidden` is told of each text that is hidden in a new passage. */
  constructor(
    project?: HeldByProject,
    private readonly onHidden?: (name: string, text: string) => void,
  ) {
    this.#search = new TextSearch(project);
  }

  /** Values that it already has cost almost nothing. Nothing is ever forgotten. */
  learn(values: readonly KnownSecret[]): void {
    for (const value of values) this.#search.learn(value);
  }

  /** A value that warden granted for printing. From now on it is not masked, by value or by format. */
  pass(secret: Secret): void {
    this.#search.pass(secret);
  }

  /** What a person has said is no secret. It takes the place of what they said before. */
  allow(isAllowed: (value: string) => boolean): void {
    this.#search.allow(isAllowed);
  }

  /** What a command got in place of a bound value is not taken for a token. */
  sparePlaceholder(placeholder: string): void {
    this.#search.placeholders.add(placeholder);
  }

  /** A model request's JSON body, masked. Throws if it is not valid UTF-8 JSON, or is nested too deeply. */
  mask(body: Buffer): Buffer {
    const tree = new JsonTree(body);
    const passages = passagesOf(tree);
    this.#sent.trim();
    this.#counted.trim();
    this.#decide(tree, passages);
    const repeats = new Map<string, number>();
    const replacements = passages.flatMap(({ places, content, digest }) => {
      const edits = this.#sent.get(digest) ?? NONE;
      if (edits.length === 0) return [];
      // By content, since a harness that shortens an early turn changes the digests of all that follow.
      const own = digestOf(content);
      const repeat = (repeats.get(own) ?? 0) + 1;
      repeats.set(own, repeat);
      this.#count(`${repeat} ${own}`, edits);
      return edits.map((edit) => replacementFor(edit, places[edit.place] as Place));
    });
    return replacements.length === 0 ? body : spliced(body, replacements);
  }

  /** Any other text, such as a URL's path and query. */
  maskText(text: string): string {
    const surveyed = this.#search.survey(Buffer.from(text));
    const hits = this.#search.find(surveyed);
    if (hits.length === 0) return text;
    this.#count(digestOf(text), hits);
    const replacements = hits.map((hit) => ({ ...hit, text: markerFor(hit) }));
    return spliced(surveyed.bytes, replacements).toString();
  }

  /** What a request would have hidden of this text, in order. It is not counted. */
  hitsIn(bytes: Buffer): Hit[] {
    return this.#search.find(this.#search.survey(bytes));
  }

  /** The same, without a search for secrets that the session has not met. */
  knownHitsIn(bytes: Buffer): Hit[] {
    return this.#search.find({ bytes, text: bytes.toString("latin1"), tokens: [] });
  }

  /** Works out the edits of the passages that are new. */
  #decide(tree: JsonTree, passages: readonly Passage[]): void {
    const fresh = passages.filter(({ digest }) => !this.#sent.get(digest));
    // Keys and short values repeat a great deal, so each is searched once.
    const searches = new Map<string, Search>();
    const searchFor = ({ node, attachment }: Place): Search => {
      // V8 hashes a very long string by its length alone.
      const written = (attachment ? "base64" : "") + tree.raw(node);
      const key = written.length > 1024 ? digestOf(written) : written;
      let search = searches.get(key);
      if (!search) {
        const text = tree.decoded(node);
        const readings = [Buffer.from(text)];
        if (attachment) readings.push(Buffer.from(text.replace(/^data:[^,]*,/, ""), "base64"));
        searches.set(
          key,
          (search = { surveyed: readings.map((bytes) => this.#search.survey(bytes)) }),
        );
      }
      return search;
    };
    const surveys = fresh.map((passage) => ({
      ...passage,
      searches: passage.places.map(searchFor),
    }));
    for (const { digest, places, searches } of surveys) {
      const edits = searches.flatMap((search, place) => {
        const hits = (search.hits ??= search.surveyed.flatMap((each) => this.#hide(each)));
        const { node, attachment } = places[place] as Place;
        if (hits.length === 0) return [];
        const spans =
          attachment || node.opener !== '"' ? hits.slice(0, 1) : tree.asWritten(node, hits);
        return spans.map(({ start, end, name, quote }) => ({ start, end, name, quote, place }));
      });
      this.#sent.set(digest, edits.length > 0 ? edits : NONE);
    }
  }

  #hide(surveyed: Surveyed): Hit[] {
    const hits = this.#search.find(surveyed);
    for (const { name, start, end } of hits)
      this.onHidden?.(name, surveyed.bytes.toString("utf8", start, end));
    return hits;
  }

  #count(digest: string, hits: readonly Hit[]): void {
    for (const { name } of hits.filter((hit) => !this.#counted.get(digest + hit.name))) {
      this.#counted.set(digest + name, true);
      this.#counts.set(name, (this.#counts.get(name) ?? 0) + 1);
    }
  }
}

interface Replacement {
  start: number;
  end: number;
  text: string;
}

/** In ASCII that needs no escape, however deep in JSON strings it lands. */
export function markerFor({ name, quote = "" }: Hit): string {
  return quote + marker(name.replace(/[^\w ./~:@-]/g, "_")) + quote;
}

function replacementFor(edit: Edit, { node, attachment }: Place): Replacement {
  const bare = markerFor({ ...edit, quote: "" });
  if (attachment) {
    const { block, standIn } = attachment;
    return {
      ...block,
      text: standIn(`${bare} This attachment was left out, because it holds a secret.`),
    };
  }
  if (node.opener !== '"') return { ...node, text: `"${bare}"` };
  const text = JSON.stringify(markerFor(edit)).slice(1, -1);
  return { start: node.start + edit.start, end: node.start + edit.end, text };
}

/** The replacements are in order. One inside an attachment's block has gone with the block. */
function spliced(bytes: Buffer, replacements: readonly Replacement[]): Buffer {
  const pieces: Buffer[] = [];
  let at = 0;
  for (const { start, end, text } of replacements) {
    if (start < at) continue;
    pieces.push(bytes.subarray(at, start), Buffer.from(text, "latin1"));
    at = end;
  }
  return Buffer.concat([...pieces, bytes.subarray(at)]);
}

import type { HeldByProject } from "../../detect/chance.js";
import type { Secret } from "../../model/secret.js";
import { marker } from "../../model/marker.js";
import { JsonTree } from "./json-tree.js";
import type { Hit, KnownSecret } from "./known-values.js";
import { digestOf, type Passage, passagesOf, type Leaf } from "./passages.js";
import { RecentMap } from "./recent.js";
import { type Surveyed, TextSearch } from "./text-search.js";

/** Passages and masked spans. A conversation that fills a model's context has a few thousand. */
const REMEMBERED = 20_000;
const NONE: readonly LeafHit[] = [];

/** A span to hide, counted from the start of one of a passage's leaves. */
interface LeafHit extends Hit {
  leaf: number;
}

/** One string, as text and for an attachment also decoded, and later what was found in it. */
interface StringSearch {
  surveyed: Surveyed[];
  hits?: Hit[];
}

/** Masks the requests of one session. Of those it has sent, it keeps only digests and the spans that it hid. */
export class RequestMasker {
  readonly #search: TextSearch;
  readonly #sent = new RecentMap<readonly LeafHit[]>(REMEMBERED, (hits) => 1 + hits.length);
  readonly #counted = new RecentMap<true>(REMEMBERED);
  readonly #counts = new Map<string, number>();
  /** By name, how many places were masked. A turn that is sent again is not counted again. */
  readonly counts: ReadonlyMap<string, number> = this.#counts;

  /** `onHidden` gets the plain text of each span that is hidden in a new passage. */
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
    this.#searchNew(tree, passages);
    const repeats = new Map<string, number>();
    const replacements = passages.flatMap(({ leaves, content, digest }) => {
      const hits = this.#sent.get(digest) ?? NONE;
      if (hits.length === 0) return [];
      // Counted by content, since a harness that shortens an early turn changes the digests of all that follow.
      const own = digestOf(content);
      const repeat = (repeats.get(own) ?? 0) + 1;
      repeats.set(own, repeat);
      this.#count(`${repeat} ${own}`, hits);
      return hits.map((hit) => replacementFor(hit, leaves[hit.leaf] as Leaf));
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

  /** Records what to hide in each passage that has not been sent before. */
  #searchNew(tree: JsonTree, passages: readonly Passage[]): void {
    const fresh = passages.filter(({ digest }) => !this.#sent.get(digest));
    // Keys and short values repeat a great deal, so each distinct string is searched once.
    const known = new Map<string, StringSearch>();
    // All are surveyed first, so that a token in a later string is also hidden in an earlier one.
    const surveys = fresh.map((passage) => ({
      ...passage,
      searches: passage.leaves.map((leaf) => this.#survey(tree, leaf, known)),
    }));
    for (const { digest, leaves, searches } of surveys) {
      const hits = searches.flatMap((search, leaf) => {
        search.hits ??= search.surveyed.flatMap((each) => this.#hide(each));
        if (search.hits.length === 0) return [];
        const { node, attachment } = leaves[leaf] as Leaf;
        const isReplacedWhole = attachment !== undefined || node.opener !== '"';
        const spans = isReplacedWhole ? search.hits.slice(0, 1) : tree.asWritten(node, search.hits);
        return spans.map(({ start, end, name, quote }) => ({ start, end, name, quote, leaf }));
      });
      this.#sent.set(digest, hits.length > 0 ? hits : NONE);
    }
  }

  #survey(
    tree: JsonTree,
    { node, attachment }: Leaf,
    known: Map<string, StringSearch>,
  ): StringSearch {
    const written = (attachment ? "base64" : "") + tree.raw(node);
    // V8 hashes a very long string by its length alone, which would make the map slow.
    const key = written.length > 1024 ? digestOf(written) : written;
    const earlier = known.get(key);
    if (earlier) return earlier;
    const text = tree.decoded(node);
    const readings = [Buffer.from(text)];
    if (attachment) readings.push(Buffer.from(text.replace(/^data:[^,]*,/, ""), "base64"));
    const search = { surveyed: readings.map((bytes) => this.#search.survey(bytes)) };
    known.set(key, search);
    return search;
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

function replacementFor(hit: Hit, { node, attachment }: Leaf): Replacement {
  const bare = markerFor({ ...hit, quote: "" });
  if (attachment) {
    const { block, standIn } = attachment;
    return {
      ...block,
      text: standIn(`${bare} This attachment was left out, because it holds a secret.`),
    };
  }
  if (node.opener !== '"') return { ...node, text: `"${bare}"` };
  const text = JSON.stringify(markerFor(hit)).slice(1, -1);
  return { start: node.start + hit.start, end: node.start + hit.end, text };
}

/** The replacements must be in order. One that lies inside an earlier one is skipped. */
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

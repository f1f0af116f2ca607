import type { HeldByProject } from "../detect/chance.js";
import type { NamedPart } from "../mask/forms/forms.js";
import { Masker } from "../mask/masker.js";
import type { LaneExposures, SoughtValue } from "../model/history/exposure.js";
import { Evidence } from "./evidence.js";
import { type FileEvents, FileSearch, type SearchedFile } from "./files.js";
import { partsToSeek } from "./parts.js";
import type { HarnessPlaces } from "./places.js";

/** One field on one line, whichever of its versions are there. */
export interface ScanHit {
  lane: string;
  file: string;
  line: number;
  field: string;
  /** The newest of `versions`. */
  version: number | null;
  versions: number[];
}

/** A file that holds hits, with a name that is safe to print. */
export interface FileWithHits extends SearchedFile {
  shown: string;
  lanes: Set<string>;
}

/** One search for the values, and what it found. The parts of a value are named by its index. */
export class Scan {
  readonly parts: readonly NamedPart[];
  readonly evidence: Evidence;
  /** Each file that was not searched to its end, and why. */
  readonly unread: { what: string; reason: string }[] = [];
  readonly passedOver: string[] = [];
  filesRead = 0;
  readonly #hits = new Map<string, ScanHit>();
  readonly #doubts = new Map<string, ScanHit>();
  readonly #files = new Map<string, FileWithHits>();
  readonly #exposed = new Set<SoughtValue>();

  constructor(
    private readonly values: readonly SoughtValue[],
    project: HeldByProject,
  ) {
    this.parts = partsToSeek(values, project);
    this.evidence = new Evidence(this.parts);
  }

  /** Looks under `paths`, or with none in the harnesses' places. */
  async search(
    paths: readonly string[],
    places: HarnessPlaces,
    onProgress: (files: number, bytes: number) => void,
  ): Promise<void> {
    let bytes = 0;
    const events: FileEvents = {
      found: (name, certain, file, line) => this.#add(this.valueNamed(name), certain, file, line),
      unread: (path, reason) => this.unread.push({ what: this.#shown(path), reason }),
      passedOver: (path) => this.passedOver.push(this.#shown(path)),
      progress(more) {
        bytes += more;
        onProgress(search.filesRead, bytes);
      },
    };
    const isNamed = paths.length > 0;
    const search = new FileSearch(this.evidence, events, isNamed ? undefined : places);
    for (const path of isNamed ? paths : places.roots) await search.search(path, isNamed);
    this.filesRead = search.filesRead;

    // Names are masked only now, since doing so during a search would overwrite the matcher's buffers.
    const hits = [...this.hits, ...this.doubts];
    const hitPaths = new Set(hits.map(({ file }) => file));
    const shown = new Map([...hitPaths].map((path) => [path, this.#shown(path)]));
    for (const hit of hits) hit.file = shown.get(hit.file) ?? "";
    for (const file of this.#files.values()) file.shown = shown.get(file.path) ?? "";
  }

  get hits(): ScanHit[] {
    return [...this.#hits.values()];
  }

  /** Where a value occurs that is too short or plain to prove anything. */
  get doubts(): ScanHit[] {
    return [...this.#doubts.values()];
  }

  get files(): FileWithHits[] {
    return [...this.#files.values()];
  }

  get exposures(): LaneExposures[] {
    const byLane = new Map<string, LaneExposures["exposures"]>();
    for (const { lane, version, field } of this.#exposed) {
      const exposures = byLane.get(lane) ?? [];
      byLane.set(lane, exposures);
      const exposure = exposures.find((known) => known.version === version);
      if (exposure) exposure.fields.push(field);
      else exposures.push({ version, fields: [field] });
    }
    return Array.from(byLane, ([lane, exposures]) => ({ lane, exposures }));
  }

  valueNamed(name: string): SoughtValue {
    return this.values[Number(name)] as SoughtValue;
  }

  isExposed(value: SoughtValue): boolean {
    return this.#exposed.has(value);
  }

  #add(value: SoughtValue, certain: boolean, file: SearchedFile, line: number): void {
    const { lane, field, version } = value;
    const found = certain ? this.#hits : this.#doubts;
    const key = [line, lane, field, file.path].join("\0");
    const hit = found.get(key) ?? {
      lane,
      file: file.path,
      line,
      field,
      version: null,
      versions: [],
    };
    found.set(key, hit);
    if (version !== undefined && !hit.versions.includes(version)) {
      hit.versions = [...hit.versions, version].sort((a, b) => a - b);
      hit.version = Math.max(...hit.versions);
    }
    if (!certain) return;
    this.#exposed.add(value);
    const known = this.#files.get(file.path) ?? { ...file, shown: "", lanes: new Set() };
    this.#files.set(file.path, known);
    known.lanes.add(lane);
  }

  /** A file can be named after the value that it holds. */
  #shown(path: string): string {
    const masker = new Masker(this.evidence.finder);
    return Buffer.concat([masker.write(Buffer.from(path)), masker.end()])
      .toString()
      .replace(/(\[warden:masked) \d+/g, "$1");
  }
}

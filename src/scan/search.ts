import { partsOf } from "../mask/forms.js";
import { Masker } from "../mask/masker.js";
import type { SoughtValue } from "../model/exposure.js";
import type { Env } from "../os/folders.js";
import { Evidence } from "./evidence.js";
import { FileSearch } from "./files.js";
import { transcriptPlaces } from "./places.js";

interface Hit {
  lane: string;
  file: string;
  line: number;
}

export interface SeenFields {
  lane: string;
  version: number | undefined;
  fields: Set<string>;
}

export interface ScanResult {
  hits: Hit[];
  /** Where a value occurs that is too short or plain to prove anything. */
  doubts: Hit[];
  exposures: SeenFields[];
  /** Each file that was not searched, and why. */
  unread: { what: string; reason: string }[];
  filesRead: number;
}

/** Looks for the values under `paths`, or with none in the harnesses' transcripts. */
export function searchFiles(
  fields: readonly SoughtValue[],
  paths: readonly string[],
  env: Env,
  onProgress: (files: number, bytes: number) => void,
): ScanResult {
  const evidence = new Evidence(fields.flatMap(({ secret }, at) => partsOf({ name: String(at), secret })));
  // A file can be named after the value that it holds.
  const shown = memoised((path) => {
    const masker = new Masker(evidence.finder);
    return Buffer.concat([masker.write(Buffer.from(path)), masker.end()])
      .toString()
      .replace(/(\[warden:masked) \d+/g, "$1");
  });

  const [hits, doubts] = [new Map<string, Hit>(), new Map<string, Hit>()];
  const exposures = new Map<string, SeenFields>();
  const unreadFiles: [file: string, reason: string][] = [];
  let bytes = 0;
  const search = new FileSearch(evidence, {
    found(name, certain, file, line) {
      const { lane, version, field } = fields[Number(name)] as SoughtValue;
      (certain ? hits : doubts).set(`${line} ${lane} ${file}`, { lane, file, line });
      if (!certain) return;
      const exposure = exposures.get(lane) ?? { lane, version, fields: new Set() };
      exposures.set(lane, exposure);
      exposure.fields.add(field);
    },
    unread: (file, reason) => unreadFiles.push([file, reason]),
    progress: (more) => onProgress(search.filesRead, (bytes += more)),
  });
  for (const path of paths.length > 0 ? paths : transcriptPlaces(env)) search.search(path, paths.length > 0);

  const listed = (found: Map<string, Hit>): Hit[] =>
    [...found.values()].map((hit) => ({ ...hit, file: shown(hit.file) }));
  return {
    hits: listed(hits),
    doubts: listed(doubts),
    exposures: [...exposures.values()],
    unread: unreadFiles.map(([file, reason]) => ({ what: shown(file), reason })),
    filesRead: search.filesRead,
  };
}

function memoised(compute: (key: string) => string): (key: string) => string {
  const known = new Map<string, string>();
  return (key) => known.get(key) ?? known.set(key, compute(key)).get(key) ?? "";
}

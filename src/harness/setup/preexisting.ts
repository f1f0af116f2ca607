import { dirname, join } from "node:path";
import { makeFolder, readIfPresent, writeAtomically } from "../../os/files.js";
import type { Folders } from "../../os/folders.js";

/**
 * What was there before set-up and looks like set-up's own work, such as an empty folder or an empty
 * `"hooks": {}`. Removal leaves what is noted here. If this record is lost, it removes those empty things too.
 */
export class PreexistingEntries {
  readonly #file: string;
  readonly #entries: Map<string, string>;
  #changed = false;

  constructor(folders: Folders) {
    this.#file = join(folders.state, "setup.json");
    this.#entries = new Map(readEntries(this.#file));
  }

  /** `text` is only ever brackets and white space. */
  note(path: string, part: string, text = ""): void {
    this.#entries.set(`${path}#${part}`, text);
    this.#changed = true;
  }

  /** The noted text, which is then forgotten. */
  take(path: string, part: string): string | undefined {
    const text = this.#entries.get(`${path}#${part}`);
    if (this.#entries.delete(`${path}#${part}`)) this.#changed = true;
    return text;
  }

  /** Drops what an earlier set-up noted about a file. */
  forget(path: string): void {
    for (const key of this.#entries.keys())
      if (key.startsWith(`${path}#`)) this.take(path, key.slice(path.length + 1));
  }

  save(): void {
    if (!this.#changed) return;
    try {
      makeFolder(dirname(this.#file));
      writeAtomically(
        this.#file,
        JSON.stringify({ v: 1, found: Object.fromEntries(this.#entries) }),
      );
    } catch {
      // A read-only home must not stop the set-up of a project.
    }
  }
}

function readEntries(file: string): [string, string][] {
  try {
    const { v, found } = JSON.parse(String(readIfPresent(file))) as {
      v: number;
      found: Record<string, string>;
    };
    return v === 1 ? Object.entries(found) : [];
  } catch {
    return [];
  }
}

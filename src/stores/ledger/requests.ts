// Agents' requests for a value. They hold no secret, so everyone may read them, unlike proposals.
import { ignoring } from "../../model/errors.js";
import { mapConcurrently } from "../../os/concurrently.js";
import type { KeyValueStore } from "../key-value.js";
import { asRecord, parseRecord, randomHex, RecordFolder } from "./records.js";
import type { StoredRecords } from "./schema.js";

export type ValueRequest = StoredRecords["request"] & { id: string };

export const isRequestId = (text: string): boolean => /^r-[0-9a-f]{10}$/.test(text);

export class Requests {
  readonly #folder: RecordFolder;

  constructor(store: KeyValueStore, catalogFolder: string) {
    this.#folder = new RecordFolder(store, "_requests", catalogFolder);
  }

  /** Returns its id. */
  async add(request: Omit<ValueRequest, "id" | "at">): Promise<string> {
    const id = `r-${randomHex(5)}`;
    await this.#folder.add(id, asRecord({ ...request, at: new Date().toISOString() }, "request"));
    return id;
  }

  async find(id: string): Promise<ValueRequest | undefined> {
    if (!isRequestId(id)) return undefined;
    const stored = await this.#folder.read(id, { fresh: true });
    const request = await parseRecord("request", stored?.fields);
    return request && { ...request, id };
  }

  /** Oldest first. */
  async list(): Promise<ValueRequest[]> {
    const ids = await this.#folder.names({ fresh: true }).catch(ignoring("missing"));
    const found = await mapConcurrently(ids ?? [], (id) => this.find(id));
    return found.flatMap((each) => each ?? []).sort((a, b) => a.at.localeCompare(b.at));
  }

  remove(id: string): Promise<void> {
    return this.#folder.remove(id);
  }
}

import { type BigIntStats, closeSync, fstatSync, openSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { describeCode, errorCode } from "../os/files.js";
import type { Evidence } from "./evidence.js";
import type { HarnessPlaces } from "./places.js";
import { BUFFER_BYTES, TextSearch } from "./text.js";
import { fill, Input } from "./unpack/input.js";
import { TarWatch } from "./unpack/tar.js";
import { compressionOf, unpack } from "./unpack/unpack.js";

const STDIN = "-";
const NOT_UNPACKED =
  "compressed in a way that warden does not read; unpack it into `warden scan -`";

const IN_TAR = "a member of the tar file is compressed; extract it, and scan the folder";

/** A file as it was when its search began. A stream has no `stats`. */
export interface SearchedFile {
  path: string;
  stats: BigIntStats | undefined;
  isCompressed: boolean;
}

export interface FileEvents {
  found(name: string, certain: boolean, file: SearchedFile, line: number): void;
  unread(path: string, reason: string): void;
  passedOver(path: string): void;
  progress(bytes: number): void;
}

/** Searches files and whole folders, each file once, in memory that does not grow with them. */
export class FileSearch {
  filesRead = 0;
  readonly #seen = new Set<string>();
  readonly #buffer = Buffer.alloc(BUFFER_BYTES);

  /** With `places`, the search leaves out what is no part of a harness. */
  constructor(
    private readonly evidence: Evidence,
    private readonly events: FileEvents,
    private readonly places?: HarnessPlaces,
  ) {}

  /** A path that the caller `named` must exist, and may be a stream. */
  async search(path: string, named: boolean): Promise<void> {
    try {
      if (named && path === STDIN) {
        await this.#read(0, path, undefined);
        return;
      }
      const stats = statSync(path, { bigint: true });
      const identity = `${stats.dev}:${stats.ino}`;
      if (this.#seen.has(identity)) return;
      if (stats.isDirectory() && this.places?.passesOver(path)) {
        this.events.passedOver(path);
        return;
      }
      this.#seen.add(identity);
      if (stats.isDirectory()) {
        // Node cannot open a file whose name is not UTF-8. It counts as named, so that the failure is reported.
        for (const name of readdirSync(path).sort())
          await this.search(join(path, name), name.includes("\ufffd"));
      } else if (stats.isFile() || (named && stats.isFIFO())) await this.#open(path);
      else if (named) this.events.unread(path, "not a file or a folder");
    } catch (error) {
      const code = errorCode(error);
      if (code === undefined) throw error;
      if (named || !["ENOENT", "ENOTDIR"].includes(code))
        this.events.unread(path, describeCode(code));
    }
  }

  async #open(path: string): Promise<void> {
    const fd = openSync(path, "r");
    try {
      const stats = fstatSync(fd, { bigint: true });
      await this.#read(fd, path, stats.isFile() ? stats : undefined);
    } finally {
      closeSync(fd);
    }
  }

  async #read(fd: number, path: string, stats: BigIntStats | undefined): Promise<void> {
    const buffer = this.#buffer;
    const opening = buffer.subarray(0, fill(fd, buffer, 0));
    const format = compressionOf(opening);
    if (format === "other") {
      if (this.places && !this.places.isRecord(path)) this.events.passedOver(path);
      else this.events.unread(path, NOT_UNPACKED);
      return;
    }
    const file = { path, stats, isCompressed: format !== undefined };
    const text = new TextSearch(
      this.evidence,
      buffer,
      (name, certain, line) => this.events.found(name, certain, file, line),
      stats && !format ? fd : undefined,
    );
    if (format) {
      const problem = await this.#readArchive(format, new Input(fd, Buffer.from(opening)), text);
      if (problem) this.events.unread(path, problem);
      else this.filesRead++;
      return;
    }
    const tar = new TarWatch();
    let length = opening.length;
    let kept = 0;
    for (;;) {
      tar.write(buffer.subarray(kept, length));
      this.events.progress(length - kept);
      kept = text.search(length);
      if (kept === 0) break;
      length = fill(fd, buffer, kept);
    }
    if (tar.hasCompressedMember) this.events.unread(path, IN_TAR);
    else this.filesRead++;
  }

  async #readArchive(
    format: "gzip" | "zstd",
    input: Input,
    text: TextSearch,
  ): Promise<string | undefined> {
    let opening = Buffer.alloc(0);
    const tar = new TarWatch();
    const problem = await unpack(format, input, (bytes) => {
      tar.write(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
      if (opening.length < 8) opening = Buffer.concat([opening, bytes.subarray(0, 8)]);
      text.write(bytes);
      this.events.progress(bytes.length);
    });
    text.end();
    return problem ?? (tar.hasCompressedMember ? IN_TAR : compressionOf(opening) && NOT_UNPACKED);
  }
}

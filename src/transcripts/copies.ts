// Says whether a copy that has to stay holds a value.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { inflateSync } from "node:zlib";
import type { Locator } from "./locate.js";
import { stretchesOf } from "./record-file.js";
import type { FindHits } from "./screen.js";

export function fileHolds(file: string, search: FindHits): boolean {
  for (const { bytes } of stretchesOf(file)) if (search(bytes).length > 0) return true;
  return false;
}

/** Reads the objects that git has written since the session began. */
export function repositoryHolds(repository: string, locator: Locator, search: FindHits): boolean {
  const objects = join(repository, "objects");
  return readdirSync(objects)
    .map((name) => join(objects, name))
    .filter((folder) => locator.isRecent(folder))
    .flatMap((folder) => locator.filesUnder(folder))
    .filter((file) => locator.isRecent(file))
    .some((file) => {
      if (file.endsWith(".pack")) return packHolds(readFileSync(file), search);
      return /\/[\da-f]{38,62}$/.test(file) && search(inflateSync(readFileSync(file))).length > 0;
    });
}

/** Searches each object of a git pack by itself. A delta holds its new bytes unchanged, so it need not be applied. */
function packHolds(pack: Buffer, search: FindHits): boolean {
  const OFFSET_DELTA = 6;
  const NAMED_DELTA = 7;
  let at = 12;
  const skipNumber = (): void => {
    // The high bit is set in every byte of a number but the last.
    while (pack.readUInt8(at) >= 0x80) at++;
    at++;
  };
  for (let left = pack.readUInt32BE(8); left > 0; left--) {
    const type = (pack.readUInt8(at) >> 4) & 7;
    skipNumber();
    if (type === OFFSET_DELTA) skipNumber();
    if (type === NAMED_DELTA) at += 20;
    const inflated: unknown = inflateSync(pack.subarray(at), { info: true });
    const { buffer, engine } = inflated as { buffer: Buffer; engine: { bytesWritten: number } };
    if (search(buffer).length > 0) return true;
    at += engine.bytesWritten;
  }
  return false;
}

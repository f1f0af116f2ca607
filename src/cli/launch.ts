// Runs the bundle's chunks through V8's code cache, which spares each call most of its compiling.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";
import { readCache, writeCache } from "../os/cache.js";
import { findFolders } from "../os/folders.js";

declare const BUILD_ID: string;

type ChunkFunction = (
  exports: unknown,
  require: typeof load,
  module: Chunk,
  dirname: string,
) => void;
interface Chunk {
  exports: object;
  script: Script;
}

const buildCache = join(
  findFolders(process.env).cache,
  `${BUILD_ID}-${process.version}-${process.arch}`,
);
const chunks = new Map<string, Chunk>();
/** The chunks are ASCII, and Node reads UTF-8 fastest. */
const readSource = (name: string): string => readFileSync(`${__dirname}/${name}`, "utf8");
/** A session can outlast an upgrade, and must not mix the chunks of two builds. */
const readAhead = new Map(
  process.argv.includes("session")
    ? readdirSync(__dirname).map((name) => [`./${name}`, readSource(name)])
    : [],
);

/** Most calls use only part of what they import. Starting processes alone takes a tenth of a short call to load. */
function load(name: string): unknown {
  if (name.startsWith("./")) return onFirstUse(() => runChunk(name));
  if (name === "node:child_process") return onFirstUse(() => process.getBuiltinModule(name));
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  return require(name);
}

/** Stands for a module until something is read from it, and from then on inherits from it. */
function onFirstUse(loadModule: () => object): object {
  const get = (_: object, key: string): unknown =>
    Reflect.get(Object.setPrototypeOf(standIn, loadModule()) as object, key);
  const standIn = Object.create(new Proxy({}, { get })) as object;
  return standIn;
}

function runChunk(name: string): object {
  const loaded = chunks.get(name);
  if (loaded) return loaded.exports;
  const filename = join(__dirname, name);
  const source = readAhead.get(name) ?? readSource(name);
  const script = new Script(source, { filename, cachedData: readCache(join(buildCache, name)) });
  const chunk = { exports: {}, script };
  chunks.set(name, chunk);
  (script.runInThisContext() as ChunkFunction)(chunk.exports, load, chunk, __dirname);
  return chunk.exports;
}

// Saved last, to hold the functions that ran. A new chunk means new work for shared ones, so save them all.
process.once("exit", () => {
  if ([...chunks.values()].every(({ script }) => script.cachedDataRejected === false)) return;
  for (const [name, { script }] of chunks)
    writeCache(join(buildCache, name), () => script.createCachedData());
});

(load("./main.cjs") as typeof import("./main.js")).main(buildCache);
